//! A TCP relay that makes a server on loopback seem far away.

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// Relays to `port` until this process ends, and returns the port to connect to instead.
///
/// Bytes take half of `round_trip` each way, and a new connection waits a whole one first, as for TCP's
/// handshake. Bandwidth is not limited, and TLS passes through untouched.
pub fn start(port: u16, round_trip: Duration) -> io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let own_port = listener.local_addr()?.port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(&client, port, round_trip));
        }
    });
    Ok(own_port)
}

fn relay(client: &TcpStream, port: u16, round_trip: Duration) -> io::Result<()> {
    thread::sleep(round_trip);
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| copy_late(client, &server, round_trip / 2));
        copy_late(&server, client, round_trip / 2);
    });
    Ok(())
}

/// Reading goes on while earlier bytes are held back, so that delays do not add up.
fn copy_late(mut source: &TcpStream, mut sink: &TcpStream, delay: Duration) {
    let (sender, in_flight) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = source.read(&mut buffer) {
                if sender.send((Instant::now() + delay, buffer[..length].to_vec())).is_err() {
                    break;
                }
            }
        });
        for (due, bytes) in in_flight {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            if sink.write_all(&bytes).is_err() {
                break;
            }
        }
        // This fails only if the other side has gone already.
        let _ = sink.shutdown(Shutdown::Write);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROUND_TRIP: Duration = Duration::from_millis(200);

    #[test]
    fn each_exchange_takes_a_round_trip_however_much_it_carries() {
        let echo = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = start(echo.local_addr().unwrap().port(), ROUND_TRIP).unwrap();
        thread::spawn(move || {
            let (stream, _) = echo.accept().unwrap();
            io::copy(&mut &stream, &mut &stream)
        });

        let began = Instant::now();
        let mut client = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        client.write_all(b"?").unwrap();
        client.read_exact(&mut [0]).unwrap();
        assert!(began.elapsed() >= 2 * ROUND_TRIP, "the first exchange includes the handshake");

        // At least 128 reads each way, which would take 128 round trips if each waited for the last.
        let sent: Vec<u8> = (0..=250).collect::<Vec<_>>().repeat(34_000);
        let (began, mut received) = (Instant::now(), Vec::new());
        client.write_all(&sent).unwrap();
        client.shutdown(Shutdown::Write).unwrap();
        client.read_to_end(&mut received).unwrap();
        assert!(received == sent);
        assert!((ROUND_TRIP..64 * ROUND_TRIP).contains(&began.elapsed()), "{:?}", began.elapsed());
    }
}
