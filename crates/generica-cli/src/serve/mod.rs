//! `generica serve`: a web page and a JSON API.
//!
//! One thread speaks HTTP. It hands rows to one of two [lanes](lane), so that a sentence's
//! strength never waits behind another's exemplars.

mod admission;
mod answer;
mod failure;
mod guard;
mod lane;
mod openapi;
mod page;
mod policy;
mod routes;

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::num::NonZeroU16;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::ArgMatches;
use generica::models::{LanguageModel, Role};

use self::admission::Admission;
use self::lane::Lane;
use self::policy::Policy;
use crate::exemplar_args::ExemplarModelArgs;
use crate::host::Host;
use crate::{Usage, progress};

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
    models: ExemplarModelArgs,
}

fn parse_address(name: &str) -> Result<IpAddr, &'static str> {
    match name {
        "localhost" => Ok(Ipv4Addr::LOCALHOST.into()),
        _ => (name.parse()).map_err(|_| "give an IP address, such as 127.0.0.1 or 0.0.0.0"),
    }
}

/// What every request shares.
struct Server {
    host: Arc<Host>,
    policy: Policy,
    token: Option<String>,
    admission: Admission,
    quick: Lane,
    slow: Lane,
}

pub fn run(args: &Args, given: &ArgMatches) -> Result<()> {
    let token = token(args.host)?;
    let wanted = SocketAddr::new(args.host, args.port);
    let listener = TcpListener::bind(wanted)
        .with_context(|| format!("cannot listen on {wanted} (--port and --host choose another)"))?;
    listener.set_nonblocking(true)?;

    let (host, specs, model) = load(args)?;
    let host = Arc::new(host.limited_to(specs));
    let server = Server {
        policy: Policy::new(given, model),
        token,
        admission: Admission::new(args.queue),
        quick: Lane::start(host.clone())?,
        slow: Lane::start(host.clone())?,
        host,
    };
    announce(listener.local_addr()?)?;

    let mut runtime = tokio::runtime::Builder::new_current_thread();
    // These threads read and mine. More of them than cores would only hold more in memory.
    let cores = std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    runtime
        .max_blocking_threads(cores)
        .enable_all()
        .build()?
        .block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            Ok(axum::serve(listener, routes::router(Arc::new(server))).await?)
        })
}

fn token(address: IpAddr) -> Result<Option<String>> {
    let token = std::env::var_os(TOKEN_VARIABLE).filter(|token| !token.is_empty());
    let is_fit = |token: &&str| {
        token.len() >= SHORTEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic())
    };
    match token {
        None if address.is_loopback() => Ok(None),
        None => bail!(Usage(format!(
            "other machines can reach {address}, so it needs a token: set {TOKEN_VARIABLE} to a secret of at least {SHORTEST_TOKEN} characters"
        ))),
        Some(token) => match token.to_str().filter(is_fit) {
            Some(token) => Ok(Some(token.to_owned())),
            None => bail!(Usage(format!(
                "{TOKEN_VARIABLE} needs at least {SHORTEST_TOKEN} ASCII characters, and no spaces"
            ))),
        },
    }
}

/// Loads the model that scores. Gives the host, every model that it may load, and this one's name.
fn load(args: &Args) -> Result<(Host, Vec<String>, String)> {
    let (host, flags) = (Host::default(), &args.models.model);
    let specs = args.models.specs(&host)?;
    // A server that only generates cannot score, which is no reason to refuse it here.
    if flags.compute.has_endpoint() {
        let name = flags
            .compute
            .generator(None)?
            .map(|served| served.info().name.clone());
        return Ok((host, specs, name.unwrap_or_default()));
    }
    let spec = flags.spec(Role::Score);
    let models = flags.compute.models(&host, &[(spec, Role::Score)])?;
    let model = models.language_model(spec, &mut host.download_reporter())?;
    Ok((host, specs, model.info().name.clone()))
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
    writeln!(std::io::stdout(), "http://{address}/")?;
    progress::report(
        "Open that address in a browser. The models for verdicts and exemplars load when they are first needed, and Ctrl-C stops.",
    );
    Ok(())
}
