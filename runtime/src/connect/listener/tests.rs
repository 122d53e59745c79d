use std::io::{Read, Write};

use super::*;

/// Answers with the body.
struct Echo;

impl Route for Echo {
    fn takes(&self, path: &str) -> bool {
        path == "/"
    }

    fn answer(&self, request: Request) -> Answer {
        Answer::new(200, request.into_body())
    }
}

fn start(port: Port) -> SocketAddr {
    let socket = bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let access = Access::new(&address.to_string(), None, false).unwrap();
    locked(&port.routes).push(Arc::new(Guarded { access, route: Box::new(Echo) }));
    thread::spawn(move || Arc::new(port).accept(&socket));
    address
}

fn sent(address: SocketAddr, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// The status and body of each answer, until the server closes the connection.
fn answers(stream: TcpStream) -> Vec<String> {
    let text = io::read_to_string(stream).unwrap();
    let parts = text.split("HTTP/1.1 ").skip(1).map(|answer| {
        format!("{} {}", &answer[..3], answer.split_once("\r\n\r\n").unwrap().1.trim_end())
    });
    parts.collect()
}

fn ask(address: SocketAddr, text: &str) -> Vec<String> {
    let stream = sent(address, text);
    stream.shutdown(Shutdown::Write).unwrap();
    answers(stream)
}

#[test]
fn one_connection_takes_bodies_in_every_framing() {
    let requests = [
        "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nab",
        "PUT /?a=b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nc\r\n2\r\nde\r\n0\r\n\r\n",
        "GET / HTTP/1.1\r\nContent-Length: 1\r\nX-Site: Köln\r\n\r\nf",
        "HEAD / HTTP/1.1\r\nContent-Length: 1\r\n\r\ng",
        "POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\nh",
        "POST / HTTP/1.0\r\nContent-Length: 1\r\n\r\ni",
    ];
    let answers = answers(sent(start(Port::default()), &requests.concat()));
    assert_eq!(answers, ["200 ab", "200 cde", "200 f", "200 ", "100 ", "200 h", "200 i"]);
}

#[test]
fn a_request_is_taken_up_to_each_limit_and_refused_past_it() {
    let address = start(Port::default());
    let head = |bytes: usize| format!("GET / HTTP/1.1\r\nA: {}\r\n\r\n", "a".repeat(bytes - 23));
    let headers = |count| format!("GET / HTTP/1.1\r\n{}\r\n", "A: a\r\n".repeat(count));
    let chunked = |chunks| {
        let chunks = format!("100000\r\n{}\r\n", " ".repeat(1 << 20)).repeat(chunks);
        format!("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}0\r\n\r\n")
    };
    let long_head = "431 a request's line and headers can have 65536 bytes";
    let long_body = "413 a body can have 16777216 bytes";
    for (request, expected) in [
        (&*head(65_536), "200 "),
        (&head(65_537), long_head),
        (&format!("GET /{}", "a".repeat(1 << 20)), long_head),
        (&headers(128), "200 "),
        (&headers(129), "431 a request can have 128 headers"),
        (&chunked(16), "200 "),
        (&chunked(17), long_body),
        ("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 16777217\r\n\r\n", long_body),
        ("PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\na", "400 the request is cut short"),
        ("PUT /a HTTP/1.1\r\nContent-Length: 2\r\n\r\n", "404 nothing has this path"),
    ] {
        assert_eq!(ask(address, request), [expected], "{request:.60}");
    }
    assert!(ask(address, "{\"a\": 1}\n")[0].starts_with("400 the request is not valid HTTP"));
}

#[test]
fn a_client_that_stops_loses_its_connection() {
    let address = start(Port { patience: Duration::from_millis(500), ..Port::default() });
    let [idle, in_head, in_body] = ["", "GET / HT", "PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\na"]
        .map(|text| sent(address, text));
    assert!(answers(idle).is_empty());
    for stream in [in_head, in_body] {
        assert_eq!(
            answers(stream),
            ["408 the rest of the request did not come within 0.5 seconds"]
        );
    }
}

#[test]
fn a_connection_past_the_limit_is_refused_until_another_ends() {
    const REQUEST: &str = "GET / HTTP/1.1\r\n\r\n";
    let address = start(Port { most_connections: 2, ..Port::default() });
    let mut kept = sent(address, REQUEST);
    kept.read_exact(&mut [0]).unwrap();
    let mut second = sent(address, "");
    assert_eq!(ask(address, REQUEST), ["503 this port has its limit of 2 connections"]);

    // With over half of them in use, a connection is not kept open.
    second.write_all(REQUEST.as_bytes()).unwrap();
    assert_eq!(answers(second), ["200 "]);
    while ask(address, REQUEST) != ["200 "] {
        thread::sleep(Duration::from_millis(10));
    }
}
