//! The bytes of the link's frames. `docs/protocol.md` describes them.

use bayesfab_design::bus::{REGION_SHIFT, Read, Write};
use crc::{CRC_32_JAMCRC, Crc};

/// Begins a frame, wherever it appears. More of them do nothing.
pub(super) const FLAG: u8 = 0x7e;
const ESCAPE: u8 = 0x7d;
const FLIP: u8 = 0x20;
const WRITES: u8 = 0x80;
const OPENS: u8 = 0x40;
/// Writes are numbered modulo this, and a reply's second byte has this bit while a session is open.
pub(super) const SEQUENCE: u8 = 0x80;
const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_JAMCRC);

pub(super) struct Reply {
    /// The number that the next write must carry, if a session is open.
    pub next_write: Option<u8>,
    pub words: Vec<u32>,
}

/// Appends `bytes` and their checksum, with flags and escapes among them escaped.
fn append_checked(frame: &mut Vec<u8>, bytes: &[u8]) {
    for &byte in bytes.iter().chain(&CRC.checksum(bytes).to_le_bytes()) {
        match byte {
            FLAG | ESCAPE => frame.extend([ESCAPE, byte ^ FLIP]),
            _ => frame.push(byte),
        }
    }
}

fn header(
    kind: u8,
    tag: u8,
    Read {
        address,
        bytes,
        count,
    }: Read,
) -> Vec<u8> {
    let command = kind | (bytes as u8 - 1) << 4 | (address >> REGION_SHIFT) as u8;
    let [first, last] =
        [address, address + count as u32 - 1].map(|address| (address as u16).to_le_bytes());
    let mut frame = vec![FLAG];
    append_checked(
        &mut frame,
        &[command, tag, first[0], first[1], last[0], last[1]],
    );
    frame
}

pub(crate) fn write(number: u8, write: &Write) -> Vec<u8> {
    let mut frame = header(
        WRITES,
        number,
        Read {
            address: write.address,
            bytes: write.bytes,
            count: write.words.len(),
        },
    );
    let data: Vec<u8> = write
        .words
        .iter()
        .flat_map(|word| word.to_le_bytes().into_iter().take(write.bytes))
        .collect();
    append_checked(&mut frame, &data);
    frame
}

pub(crate) fn read(tag: u8, read: Read, opens_session: bool) -> Vec<u8> {
    header(if opens_session { OPENS } else { 0 }, tag, read)
}

pub(crate) fn reply_length(read: Read) -> usize {
    2 + read.bytes * read.count + 4
}

/// The sound reply to the read with this tag, wherever it lies among the bytes.
pub(super) fn find_reply(heard: &[u8], tag: u8, read: Read) -> Option<Reply> {
    let reply = heard
        .windows(reply_length(read))
        .find(|reply| reply[0] == tag && CRC.checksum(reply) == 0)?;
    let word = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | u32::from(byte))
    };
    let words = reply[2..reply.len() - 4]
        .chunks(read.bytes)
        .map(word)
        .collect();
    Some(Reply {
        next_write: reply[1].checked_sub(SEQUENCE),
        words,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_appears_only_at_the_start_of_a_frame() {
        let frame = write(
            FLAG,
            &Write {
                address: 0x8_7e7d,
                bytes: 2,
                words: (0..600).map(|word| word * 126).collect(),
            },
        );
        assert_eq!(frame.iter().rposition(|&byte| byte == FLAG), Some(0));
        assert_eq!(frame[..4], [FLAG, 0x98, ESCAPE, FLAG ^ FLIP]);
    }

    #[test]
    fn a_reply_is_found_behind_stale_bytes_but_not_with_a_bit_flipped() {
        let read = Read {
            address: 0,
            bytes: 2,
            count: 2,
        };
        let mut reply = vec![9, SEQUENCE + 5, 1, 2, 3, 4];
        reply.extend(CRC.checksum(&reply).to_le_bytes());
        let found = find_reply(&[&[9, 9, 0], &reply[..]].concat(), 9, read).unwrap();
        assert_eq!(
            (found.next_write, found.words),
            (Some(5), vec![0x201, 0x403])
        );
        assert!(find_reply(&reply, 8, read).is_none());
        for bit in 0..8 * reply.len() {
            let mut damaged = reply.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(find_reply(&damaged, 9, read).is_none());
        }
    }
}
