//! A mirror on loopback that misbehaves on request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Complete,
    IgnoresRange,
    Status(u16),
    /// Disconnects after this many bytes.
    Cut(usize),
    /// Stops sending after this many bytes.
    Stall(usize),
    Silent,
}

pub struct Server {
    pub url: String,
    offsets: Arc<Mutex<Vec<usize>>>,
}

impl Server {
    /// Serves one file with each answer in turn, and then the last one. It is also its own proxy.
    pub fn new(name: &str, body: &[u8], answers: &[Answer]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let offsets = Arc::default();
        let site = Arc::new(Site {
            request: format!("get /{name} "),
            body: body.into(),
            answers: answers.into(),
            offsets: Arc::clone(&offsets),
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let site = Arc::clone(&site);
                thread::spawn(move || site.serve(&stream));
            }
        });
        Self { url, offsets }
    }

    /// Where each request for the file wanted to start.
    pub fn offsets(&self) -> Vec<usize> {
        self.offsets.lock().unwrap().clone()
    }
}

struct Site {
    request: String,
    body: Vec<u8>,
    answers: Vec<Answer>,
    offsets: Arc<Mutex<Vec<usize>>>,
}

impl Site {
    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|l| !l.is_empty()).map(|l| l.to_lowercase()).collect();
        let Some(first) = head.first() else { return Ok(()) };
        if first.starts_with("connect ") {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            return self.serve(stream);
        }
        let range = head.iter().find_map(|line| line.strip_prefix("range: bytes="));
        let asked = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
        let mut answer = Answer::Status(404);
        if first.starts_with(&self.request) {
            let mut offsets = self.offsets.lock().unwrap();
            answer = self.answers[offsets.len().min(self.answers.len() - 1)];
            offsets.push(asked);
        }
        if let Answer::Status(status) = answer {
            return write!(
                stream,
                "HTTP/1.1 {status} No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
            );
        }
        if answer != Answer::Silent {
            let start = if answer == Answer::IgnoresRange { 0 } else { asked };
            let rest = &self.body[start..];
            let size = self.body.len();
            let status = match start {
                0 => "200 OK".to_owned(),
                _ => format!("206 Partial\r\nContent-Range: bytes {start}-{}/{size}", size - 1),
            };
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", rest.len())?;
            let count = if let Answer::Cut(n) | Answer::Stall(n) = answer { n } else { rest.len() };
            stream.write_all(&rest[..count])?;
        }
        if matches!(answer, Answer::Stall(_) | Answer::Silent) {
            stream.read_to_end(&mut Vec::new())?;
        }
        Ok(())
    }
}
