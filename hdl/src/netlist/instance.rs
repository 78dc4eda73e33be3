//! Instances of modules and of vendor primitives.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;

use itertools::Itertools;

use super::{Netlist, Wire};
use crate::{Area, Module};

/// An instance's outputs, by port name. A port of width zero was never emitted and reads as empty.
pub struct Outputs {
    wires: BTreeMap<String, Wire>,
}

impl Outputs {
    pub fn or_empty(&self, port: &str) -> Wire {
        self.wires
            .get(port)
            .cloned()
            .unwrap_or_else(|| Wire::constant(0, 0))
    }
}

impl Index<&str> for Outputs {
    type Output = Wire;

    fn index(&self, port: &str) -> &Wire {
        self.wires
            .get(port)
            .unwrap_or_else(|| panic!("there is no output `{port}`"))
    }
}

/// A vendor's cell. Its outputs are wires from [`Netlist::forward`].
#[derive(Default)]
pub(crate) struct Primitive<'a> {
    pub kind: &'a str,
    pub attributes: Vec<(String, String)>,
    pub parameters: Vec<(String, String)>,
    pub clocks: &'a [&'a str],
    pub inputs: Vec<(String, Wire)>,
    pub outputs: Vec<(String, Wire)>,
    pub area: Area,
}

impl Netlist {
    /// Instantiates `module`. Its pipelined inputs must agree on the stage at which it begins.
    pub fn instance(
        &mut self,
        name: &str,
        module: &Arc<Module>,
        inputs: &[(&str, &Wire)],
    ) -> Outputs {
        let name = self.fresh_name(name, 0);
        let mut inputs: BTreeMap<_, _> = inputs
            .iter()
            .copied()
            .filter(|(_, wire)| wire.width > 0)
            .collect();
        let starts = module.ports.iter().filter_map(|port| {
            let stage = inputs.get(port.name.as_str())?.stage?;
            Some(
                stage
                    .checked_sub(port.stage?)
                    .expect("an input comes too early"),
            )
        });
        let starts = starts.dedup().collect_vec();
        assert!(starts.len() <= 1, "the inputs of `{name}` are out of step");
        let mut wires = BTreeMap::new();
        let mut connections = Vec::new();
        for port in &module.ports {
            let text = if port.name == "clock" {
                self.is_clocked = true;
                "clock".into()
            } else if port.is_input {
                let wire = inputs.remove(port.name.as_str());
                let wire = wire.unwrap_or_else(|| panic!("`{name}` lacks `{}`", port.name));
                assert_eq!(
                    wire.width, port.width,
                    "the width of `{name}.{}`",
                    port.name
                );
                self.area += Area::logic(wire.gates.div_ceil(3), 0);
                self.read(wire)
            } else {
                let hint = format!("{name}_{}", port.name.trim_start_matches("o_"));
                let stage = port.stage.map(|stage| stage + starts.first().unwrap_or(&0));
                let wire = self.declare("wire", &hint, port.width, stage, "");
                wires.insert(port.name.clone(), wire.clone());
                wire.text
            };
            connections.push(format!("    .{}({text})", port.name));
        }
        assert!(
            inputs.is_empty(),
            "`{name}` has no ports {:?}",
            inputs.keys()
        );
        self.statements.push(format!(
            "{} {name} (\n{}\n);",
            module.name,
            connections.join(",\n")
        ));
        self.area += module.area;
        self.adopt(module);
        Outputs { wires }
    }

    /// Has `module` written out with this one.
    pub(crate) fn adopt(&mut self, module: &Arc<Module>) {
        if !self.children.iter().any(|child| Arc::ptr_eq(child, module)) {
            self.children.push(module.clone());
        }
    }

    pub(crate) fn primitive(&mut self, name: &str, primitive: &Primitive) {
        let name = self.fresh_name(name, 0);
        self.is_clocked |= !primitive.clocks.is_empty();
        let mut connections = primitive
            .clocks
            .iter()
            .map(|port| format!(".{port}(clock)"))
            .collect_vec();
        for (port, wire) in &primitive.inputs {
            connections.push(format!(".{port}({})", self.read(wire)));
        }
        connections.extend(
            primitive
                .outputs
                .iter()
                .map(|(port, wire)| format!(".{port}({})", wire.text)),
        );
        let connections = connections
            .chunks(3)
            .map(|row| row.join(", "))
            .join(",\n    ");
        let attributes = primitive
            .attributes
            .iter()
            .map(|(key, value)| format!("(* {key} = {value} *)\n"));
        let parameters = primitive
            .parameters
            .iter()
            .map(|(key, value)| format!("    .{key}({value})"));
        self.statements.push(format!(
            "{}{} #(\n{}\n) {name} (\n    {connections}\n);",
            attributes.format(""),
            primitive.kind,
            parameters.format(",\n"),
        ));
        self.area += primitive.area;
    }
}
