//! Where the CLI connects: a socket in a private folder, or a loopback port where there are none.

pub use platform::Listener;

#[cfg(unix)]
mod platform {
    use std::{env, fs::Permissions, io, os::unix::fs::PermissionsExt, path::PathBuf};

    use tempfile::TempDir;
    use tokio::net::{UnixListener, UnixStream};

    /// Leaves room for our part within the roughly 104 bytes that a socket's path may have.
    const MAX_FOLDER_LENGTH: usize = 75;

    pub struct Listener {
        socket: UnixListener,
        /// The network and address, as the handshake spells them.
        pub address: String,
        _folder: TempDir,
    }

    impl Listener {
        pub async fn bind() -> io::Result<Self> {
            let parent = (env::var_os("PLUGIN_UNIX_SOCKET_DIR").map(PathBuf::from).into_iter())
                .chain([env::temp_dir()])
                .find(|folder| folder.as_os_str().len() <= MAX_FOLDER_LENGTH && folder.is_dir())
                .unwrap_or_else(|| "/tmp".into());
            let folder = tempfile::Builder::new()
                .prefix("windlass")
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)?;
            let path = folder.path().join("socket");
            Ok(Self {
                socket: UnixListener::bind(&path)?,
                address: format!("unix|{}", path.display()),
                _folder: folder,
            })
        }

        pub async fn accept(&self) -> io::Result<UnixStream> {
            Ok(self.socket.accept().await?.0)
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::{env, io, net::Ipv4Addr};

    use tokio::net::{TcpListener, TcpStream};

    pub struct Listener {
        socket: TcpListener,
        /// The network and address, as the handshake spells them.
        pub address: String,
    }

    impl Listener {
        pub async fn bind() -> io::Result<Self> {
            let bound = |name| env::var(name).ok().and_then(|port| port.parse().ok()).unwrap_or(0_u16);
            for port in bound("PLUGIN_MIN_PORT")..=bound("PLUGIN_MAX_PORT") {
                if let Ok(socket) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
                    return Ok(Self { address: format!("tcp|{}", socket.local_addr()?), socket });
                }
            }
            Err(io::Error::other("no port from PLUGIN_MIN_PORT to PLUGIN_MAX_PORT is free"))
        }

        pub async fn accept(&self) -> io::Result<TcpStream> {
            let (stream, _) = self.socket.accept().await?;
            stream.set_nodelay(true)?;
            Ok(stream)
        }
    }
}
