//! The least MQTT 3.1.1 client, so that a measurement is of the broker and not of a client.

use std::io::{BufReader, BufWriter, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

const CONNECT: u8 = 0x10;
const PUBLISH: u8 = 0x32;
const PUBACK: u8 = 0x40;
const SUBSCRIBE: u8 = 0x82;

/// It uses QoS 1 and a persistent session.
pub struct Client {
    reader: BufReader<TcpStream>,
    writer: BufWriter<TcpStream>,
    last_id: u16,
}

impl Client {
    pub fn connect(port: u16, id: &str) -> Self {
        let socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let reader = BufReader::with_capacity(1 << 16, socket.try_clone().unwrap());
        let mut client = Self { reader, writer: BufWriter::new(socket), last_id: 0 };
        client.write(CONNECT, &[&text("MQTT"), &[4, 0, 0, 0], &text(id)]);
        client.read();
        client
    }

    pub fn subscribe(mut self, topic: &str) -> Self {
        self.write(SUBSCRIBE, &[&[0, 1], &text(topic), &[1]]);
        self.read();
        self
    }

    pub fn publish(&mut self, topic: &str, payload: &str) {
        self.last_id = self.last_id % u16::MAX + 1;
        self.write(PUBLISH, &[&text(topic), &self.last_id.to_be_bytes(), payload.as_bytes()]);
    }

    /// Sends what was published, and waits for `count` acknowledgements.
    pub fn confirm(&mut self, count: usize) {
        self.writer.flush().unwrap();
        (0..count).for_each(|_| assert_eq!(self.read().0, PUBACK));
    }

    /// Acknowledges the next message, and gives its payload.
    pub fn receive(&mut self) -> Vec<u8> {
        let (_, mut body) = self.read();
        let id = 2 + usize::from(body[1]);
        self.write(PUBACK, &[&body[id..id + 2]]);
        body.split_off(id + 2)
    }

    fn write(&mut self, kind: u8, parts: &[&[u8]]) {
        let body = parts.concat();
        assert!(body.len() < 128, "a longer packet needs a longer length");
        self.writer.write_all(&[&[kind, body.len() as u8], &body[..]].concat()).unwrap();
    }

    fn read(&mut self) -> (u8, Vec<u8>) {
        let (kind, mut length) = (self.byte(), 0);
        for shift in [0, 7, 14, 21] {
            let byte = self.byte();
            length |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                break;
            }
        }
        (kind, (0..length).map(|_| self.byte()).collect())
    }

    fn byte(&mut self) -> u8 {
        if self.reader.buffer().is_empty() {
            self.writer.flush().unwrap();
        }
        let mut byte = [0];
        self.reader.read_exact(&mut byte).unwrap();
        byte[0]
    }
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}
