//! Data in CmdStan's JSON format.

use std::fmt;

use bayesfab_density::Real;
use bayesfab_model::error::{Fault, counted, quoted};
use bayesfab_model::{InputError, advice};
use rustc_hash::FxHashMap;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::constraints::element_name;
use crate::failure::{Failure, Outcome};
use crate::value::{Kind, Shape, Value, element_count};

/// A JSON value. CmdStan's format adds NaN and the infinities, which JSON5 has too.
enum Json {
    Number(f64),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
    /// Anything else, described for a message.
    Other(String),
}

#[derive(Default)]
pub(crate) struct DataFile {
    /// `None` if no file was given.
    name: Option<String>,
    variables: FxHashMap<String, Json>,
    /// How many numbers have been handed out, which gives each an origin of its own.
    numbers_read: u32,
}

impl DataFile {
    pub fn parse(file: &str, text: &str) -> Result<Self, InputError> {
        let text = text.trim_start_matches('\u{feff}');
        let remedy = r#"write the data as one JSON object, such as {"N": 2, "y": [1.5, 0.3]}"#;
        let refuse = |cause: String| Fault::new(cause, remedy).in_file(file, text);
        let json = json5::from_str(text)
            .map_err(|error| refuse(format!("the data is not valid JSON: {error}")))?;
        let Json::Object(members) = json else {
            return Err(refuse("the data is not a JSON object".to_owned()));
        };
        let mut variables = FxHashMap::default();
        for (name, value) in members {
            if variables.insert(name.clone(), value).is_some() {
                return Err(refuse(format!("{} is given twice", quoted(&name))));
            }
        }
        Ok(Self {
            name: Some(file.to_owned()),
            variables,
            numbers_read: 0,
        })
    }

    pub fn read(&mut self, name: &str, kind: Kind, sizes: &[usize]) -> Outcome<Value<'static>> {
        let count = element_count(sizes)?;
        let mut numbers = Vec::new();
        match (self.variables.get(name), &self.name) {
            (None, _) if count == 0 => {}
            (Some(Json::List(items)), _) if count == 0 && items.is_empty() => {}
            (Some(json), Some(file)) => {
                flatten(json, kind, sizes, &mut numbers).map_err(|(depth, found)| {
                    let (outer, inner) = sizes.split_at(depth);
                    let place = element_name(
                        name,
                        outer,
                        numbers.len() / inner.iter().product::<usize>().max(1),
                    );
                    let cause = format!(
                        "in {file}, {place} is {found}, but `{name}` is declared as {}",
                        Shape(kind, sizes)
                    );
                    Failure::new(
                        cause,
                        "make the data and the declaration agree; a matrix is a list of rows",
                    )
                })?
            }
            (_, None) => {
                return Err(Failure::new(
                    format!("`{name}` needs data"),
                    "pass a JSON file with `--data`",
                ));
            }
            (None, Some(file)) => return Err(self.missing(name, file)),
        }
        let tag = |number| {
            self.numbers_read = self.numbers_read.wrapping_add(1);
            Real::Datum(self.numbers_read, number)
        };
        Ok(Value::new(
            kind,
            sizes,
            numbers.into_iter().map(tag).collect(),
        ))
    }

    fn missing(&self, name: &str, file: &str) -> Failure {
        let mut given: Vec<&str> = self.variables.keys().map(String::as_str).collect();
        given.sort_unstable();
        let remedy = match given.len() {
            0 => "add it".to_owned(),
            _ => format!(
                "add it; {}",
                advice(name, "file's variables", given.into_iter())
            ),
        };
        Failure::new(format!("`{name}` is missing from {file}"), remedy)
    }
}

/// Appends the numbers in row-major order, or says how deep the first misfit is and what it is.
fn flatten(
    json: &Json,
    kind: Kind,
    sizes: &[usize],
    numbers: &mut Vec<f64>,
) -> Result<(), (usize, String)> {
    let is_int = |number: f64| f64::from(number as i32) == number;
    match (json, sizes) {
        // R writes a list of one as a number, or a number as a list of one.
        (&Json::Number(number), [] | [1]) if !kind.is_int() || is_int(number) => {
            numbers.push(number)
        }
        (Json::List(items), []) if matches!(items[..], [Json::Number(_)]) => {
            flatten(&items[0], kind, sizes, numbers)?
        }
        (Json::List(items), [size, inner @ ..]) if items.len() == *size => {
            for item in items {
                flatten(item, kind, inner, numbers).map_err(|(depth, found)| (depth + 1, found))?;
            }
        }
        (Json::Number(number), _) => return Err((0, number.to_string())),
        (Json::List(items), _) => {
            return Err((0, format!("a list of {}", counted(items.len(), "item"))));
        }
        (Json::Object(_), _) => return Err((0, "an object".to_owned())),
        (Json::Other(found), _) => return Err((0, found.clone())),
    }
    Ok(())
}

/// Reads a [`Json`] inside this many lists and objects.
#[derive(Clone, Copy)]
struct Nested(usize);

impl Nested {
    const MAX: usize = 32;

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.0 == Self::MAX {
            return Err(E::custom(format!(
                "nesting more than {} deep is not supported",
                Self::MAX
            )));
        }
        Ok(Self(self.0 + 1))
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Nested(0))
    }
}

impl<'de> de::DeserializeSeed<'de> for Nested {
    type Value = Json;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Nested {
    type Value = Json;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a number or a list")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Json::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(Json::Other(format!("`{value}`")))
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Other("`null`".to_owned()))
    }

    /// CmdStan reads "NaN", "Inf" and "-Infinity" as numbers, but no other text.
    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        let special = text.parse().ok().filter(|number: &f64| !number.is_finite());
        Ok(special.map_or_else(
            || Json::Other(format!("the text {}", quoted(text))),
            Json::Number,
        ))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Json, A::Error> {
        let inner = self.deeper()?;
        std::iter::from_fn(|| list.next_element_seed(inner).transpose())
            .collect::<Result<_, _>>()
            .map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Json, A::Error> {
        let inner = self.deeper()?;
        let next = || {
            object
                .next_entry_seed(std::marker::PhantomData, inner)
                .transpose()
        };
        std::iter::from_fn(next)
            .collect::<Result<_, _>>()
            .map(Json::Object)
    }
}
