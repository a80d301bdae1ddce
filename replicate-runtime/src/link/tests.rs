//! What only a peer with its own packet writer can send.

use std::time::Duration;

use replicate_core::__private::engine::BitBuf;

use super::{Link, LinkTime, PacketScratch, PacketWriter, ReceivedPacket, StreamId};
use crate::disconnect::{DisconnectReason, Side};

const NOW: Duration = Duration::ZERO;

/// A client's end with this many bytes to send, and a server's.
fn ends(bytes: usize) -> (Link, Link) {
    let (mut client, mut message) = (Link::new(Side::Client, u32::MAX, NOW), BitBuf::default());
    message.write_bytes(&vec![7; bytes]);
    client.stream_mut(StreamId::MAIN).push(&message, &mut Vec::new());
    (client, Link::new(Side::Server, u32::MAX, NOW))
}

/// The packet that carries a stream's next bytes.
fn next_packet(link: &mut Link, bytes: usize) -> Vec<u8> {
    let (mut packet, mut scratch) = (Vec::new(), PacketScratch::default());
    let mut send = |bytes: &[u8]| packet = bytes.to_vec();
    let mut writer = PacketWriter::new(link, &mut scratch, NOW, LinkTime(1), &mut send);
    writer.stream(StreamId::MAIN, bytes);
    writer.finish();
    packet
}

fn receive(link: &mut Link, bytes: &[u8]) -> Result<(), DisconnectReason> {
    let mut packet = ReceivedPacket::default();
    assert!(link.parse(bytes, &mut packet).map_err(|ending| ending.here)?);
    link.accept(&mut packet, NOW, &mut |_, _, _| {});
    Ok(())
}

#[test]
fn a_stream_sent_as_every_other_byte_is_refused_before_its_gaps_take_memory() {
    let (mut client, mut server) = ends(60_000);
    let (accepted, refusal) = (0..30_000)
        .find_map(|index| {
            next_packet(&mut client, 1);
            receive(&mut server, &next_packet(&mut client, 1)).err().map(|refusal| (index, refusal))
        })
        .unwrap();
    assert_eq!((accepted, refusal), (2049, DisconnectReason::Protocol("reliable data is in too many pieces".into())));
}

#[test]
fn data_beyond_the_window_is_refused() {
    let (mut client, mut server) = ends(100_000);
    for _ in 0..2 {
        let sent = client.stream_mut(StreamId::MAIN).next_segment(35_000);
        client.stream_mut(StreamId::MAIN).on_acked(sent);
    }
    let refusal = receive(&mut server, &next_packet(&mut client, 100));
    assert_eq!(refusal, Err(DisconnectReason::Protocol("reliable data is outside the window".into())));
}
