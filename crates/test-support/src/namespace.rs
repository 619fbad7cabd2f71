//! A private network for one test, on Linux.

use std::net::Ipv4Addr;
use std::process::Command;

use crate::process::Running;
use crate::wait::wait_until;

/// A network namespace with only its own loopback interface. Every port in it is free, and nothing
/// in it can reach another process's socket or leave the machine.
///
/// It belongs to a user namespace, so it needs no privileges, and commands in it can create mount
/// namespaces.
pub struct NetworkNamespace {
    /// A namespace exists as long as a process is in it.
    holder: Running,
}

impl NetworkNamespace {
    /// The namespace's address besides `127.0.0.1`, from the range for documentation.
    pub const ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);

    /// Fails with the system's reason where namespaces are refused or a tool is missing.
    pub fn new() -> Result<Self, String> {
        let inside = format!(
            "ip link set lo up && ip address add {}/32 dev lo && echo ready && exec sleep 3600",
            Self::ADDRESS
        );
        let outside =
            r#"PATH=$PATH:/usr/sbin:/sbin exec unshare --map-root-user --net --mount sh -c "$0""#;
        let mut holder = Running::start(Command::new("sh").args(["-c", outside, &inside]));
        wait_until("the namespace is set up", || {
            holder.has_exited() || !holder.stdout().is_empty()
        });
        if holder.has_exited() {
            return Err(holder.stderr());
        }
        Ok(Self { holder })
    }

    /// A command that runs `inner` in the namespace, with the same folder and variables.
    pub fn enter(&self, inner: &Command) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--user", "--net", "--preserve-credentials", "--target"]);
        command.arg(self.holder.id().to_string());
        command.arg("--").arg(inner.get_program()).args(inner.get_args());
        if let Some(folder) = inner.get_current_dir() {
            command.current_dir(folder);
        }
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}
