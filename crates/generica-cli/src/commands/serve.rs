//! `generica serve`

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::num::NonZeroU16;

use anyhow::{Context, Result, bail};
use generica_server::Settings;

use crate::common_flags::BenchArgs;
use crate::failure::usage;
use crate::{progress, terminal};

const TOKEN_VARIABLE: &str = "GENERICA_TOKEN";
const SHORTEST_TOKEN: usize = 16;

#[derive(clap::Args)]
#[command(
    after_help = "If GENERICA_TOKEN is set, every request needs the header Authorization: Bearer TOKEN."
)]
pub struct Args {
    /// The port to listen on; 0 takes any that is free
    #[arg(long, short, value_name = "N", default_value = "8737")]
    port: u16,
    /// The address to listen on; any but loopback needs a token in GENERICA_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = parse_address)]
    host: IpAddr,
    /// The most requests under way or waiting; further ones get the status 429
    #[arg(long, value_name = "N", default_value = "64")]
    queue: NonZeroU16,
    #[command(flatten)]
    models: BenchArgs,
}

fn parse_address(name: &str) -> Result<IpAddr, &'static str> {
    match name {
        "localhost" => Ok(Ipv4Addr::LOCALHOST.into()),
        _ => (name.parse()).map_err(|_| "give an IP address, such as 127.0.0.1 or 0.0.0.0"),
    }
}

pub fn run(args: &Args) -> Result<()> {
    let token = token(args.host)?;
    let wanted = SocketAddr::new(args.host, args.port);
    let listener = TcpListener::bind(wanted)
        .with_context(|| format!("cannot listen on {wanted} (--port and --host choose another)"))?;
    let bench = args.models.workbench().limited_to_its_models()?;
    let settings = Settings {
        model: bench.warm_up()?,
        bench,
        token,
        queue: args.queue,
    };
    announce(listener.local_addr()?)?;
    Ok(generica_server::serve(listener, settings)?)
}

fn token(address: IpAddr) -> Result<Option<String>> {
    let token = std::env::var_os(TOKEN_VARIABLE).filter(|token| !token.is_empty());
    let is_fit = |token: &&str| {
        token.len() >= SHORTEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic())
    };
    match token {
        None if address.is_loopback() => Ok(None),
        None => bail!(usage(format!(
            "other machines can reach {address}, so it needs a token: set {TOKEN_VARIABLE} to a secret of at least {SHORTEST_TOKEN} characters"
        ))),
        Some(token) => match token.to_str().filter(is_fit) {
            Some(token) => Ok(Some(token.to_owned())),
            None => bail!(usage(format!(
                "{TOKEN_VARIABLE} needs at least {SHORTEST_TOKEN} ASCII characters, and no spaces"
            ))),
        },
    }
}

fn announce(mut address: SocketAddr) -> Result<()> {
    if !address.ip().is_loopback() {
        progress::report_warning(&format!(
            "listening on {address}; sentences and the token cross the network unencrypted"
        ));
    }
    match address.ip() {
        ip if !ip.is_unspecified() => {}
        IpAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    writeln!(terminal::output(), "http://{address}/")?;
    progress::report(
        "Open that address in a browser. The models for verdicts and exemplars load when they are first needed, and Ctrl-C stops.",
    );
    Ok(())
}
