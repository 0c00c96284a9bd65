//! Scoring and generating through loopback servers.

mod generation;
mod scoring;
mod transport;

use std::sync::Arc;

use generica_engine::hub::Hub;
use generica_engine::remote::{Endpoint, EndpointOptions, RemoteModel};
use generica_engine::testing::{
    Architecture, Engine, Reply, Request, ServedModel, Server, TinyModel,
};
use generica_engine::{Continuation, LanguageModel, Precision, Result};
use serde_json::{Value, json};

const WINDOW: usize = 128;

/// A tiny model in a folder and on a server.
struct Setup {
    folder: tempfile::TempDir,
    server: Server,
    options: EndpointOptions,
}

impl Setup {
    /// `alter` is given each request and the reply that `engine` would make.
    fn new(
        engine: Engine,
        alter: impl Fn(&Request, Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut tiny = TinyModel::new(Architecture::Llama);
        tiny.window = WINDOW;
        tiny.write(folder.path()).unwrap();
        let served = ServedModel::new(engine, folder.path());
        let server = Server::start(move |request| alter(request, served.reply(request)));
        let options = EndpointOptions::new(&server.url);
        Self {
            folder,
            server,
            options,
        }
    }

    /// A vLLM whose replies to prompts of token ids are changed by `edit`.
    fn editing(edit: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        Self::new(Engine::Vllm, move |request, reply| {
            if sends_ids(request) {
                reply.edited(&edit)
            } else {
                reply
            }
        })
    }

    fn connect_as(&self, spec: Option<&str>) -> Result<RemoteModel> {
        let endpoint = Arc::new(Endpoint::new(&self.options)?);
        RemoteModel::connect(&endpoint, &Hub::from_env(), spec, &mut drop)
    }

    fn connect(&self) -> Result<RemoteModel> {
        self.connect_as(self.folder.path().to_str())
    }

    fn score(&self, continuations: &[Continuation]) -> Result<Vec<Vec<f32>>> {
        self.connect()?
            .session(Precision::Exact)
            .score(continuations)
    }
}

fn sends_ids(request: &Request) -> bool {
    request.json["prompt"].is_array()
}

/// `count` different sequences of one length, as a sentence's variants often are.
fn variants(count: u32) -> Vec<Continuation> {
    let variant = |index| Continuation {
        tokens: vec![0, 10 + index, 70, 71, 72],
        first_scored: 3,
    };
    (0..count).map(variant).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().map(|error| error.to_string());
    assert!(
        message
            .as_ref()
            .is_some_and(|message| message.contains(cause)),
        "{message:?}"
    );
}
