//! The webhook source, beside a bare server that only stores each body before it answers.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Instant;

use crate::harness::{Deployment, free_port};
use crate::{DEVICES, build, compare, nth_reading, printed};

/// Each keeps its connection, and has one request under way.
const CLIENTS: usize = 16;

pub fn http() {
    for (batch, count) in [(1000, 2_000_000), (1, 20_000)] {
        let requests: Vec<_> =
            (0..count).step_by(batch).map(|first| request(first..first + batch, count)).collect();
        let speeds = compare("server", || {
            let port = free_port();
            let deployment = Deployment::of(build("http")).with("LISTEN", port);
            let running = deployment.start();
            running.expect("the listener", || TcpStream::connect(("127.0.0.1", port)).is_ok());
            let ours = seconds_to_post(port, &requests);
            // The first and the last event are of different devices, and each raises an alert.
            printed(&running, 2);
            drop(running);
            let log = File::create(deployment.folder.path().join("bare")).unwrap();
            (count as f64 / ours, count as f64 / seconds_to_store(&log, &requests))
        });
        println!("HTTP, {batch} to a request from {CLIENTS} clients: {speeds}");
    }
}

fn request(events: impl Iterator<Item = usize>, count: usize) -> String {
    let body: String = events.map(|n| nth_reading(n, count, DEVICES) + "\n").collect();
    let head = "POST /webhook/readings HTTP/1.1\r\nHost: localhost";
    format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn seconds_to_post(port: u16, requests: &[String]) -> f64 {
    let post = |client| {
        let mut server = peer(TcpStream::connect(("127.0.0.1", port)).unwrap());
        for request in requests.iter().skip(client).step_by(CLIENTS) {
            server.get_mut().write_all(request.as_bytes()).unwrap();
            let (status, _) = read_message(&mut server).unwrap();
            assert!(status.starts_with("HTTP/1.1 200"), "{status}");
        }
    };
    let start = Instant::now();
    thread::scope(|scope| (0..CLIENTS).for_each(|client| _ = scope.spawn(move || post(client))));
    start.elapsed().as_secs_f64()
}

fn seconds_to_store(log: &File, requests: &[String]) -> f64 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let serve = || {
        let (mut client, mut log) = (peer(listener.accept().unwrap().0), log);
        while let Some((_, body)) = read_message(&mut client) {
            log.write_all(&body).and_then(|()| log.sync_data()).unwrap();
            client.get_mut().write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").unwrap();
        }
    };
    thread::scope(|scope| {
        (0..CLIENTS).for_each(|_| _ = scope.spawn(serve));
        seconds_to_post(listener.local_addr().unwrap().port(), requests)
    })
}

fn peer(socket: TcpStream) -> BufReader<TcpStream> {
    socket.set_nodelay(true).unwrap();
    BufReader::new(socket)
}

/// The first line and the body of a request or a response, unless the connection has closed.
fn read_message(peer: &mut BufReader<TcpStream>) -> Option<(String, Vec<u8>)> {
    let mut head = peer.lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let first = head.next()?;
    let length =
        head.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse::<usize>().ok()).sum();
    let mut body = vec![0; length];
    peer.read_exact(&mut body).unwrap();
    Some((first, body))
}
