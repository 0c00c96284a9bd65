//! One commit of a model on the Hub: which of its files are needed, and bringing them in.

use std::path::PathBuf;

use super::cache::ModelCache;
use super::download::{self, Download, DownloadEvent};
use super::error::HubError;
use super::files::{
    CONFIG, ModelFiles, Parts, TOKENIZER, TOKENIZER_CONFIG, TOKENIZER_EXTRAS, WEIGHTS,
    WEIGHTS_INDEX,
};
use super::folder;
use super::http::{self, Answer, Client, Response};
use super::spec::{self, ModelId};

pub(super) struct Repository<'a> {
    client: &'a Client,
    id: &'a ModelId,
    cache: &'a ModelCache,
    /// `config.json`, or the GGUF file that stands for it. The answer about it fixes the commit, so
    /// that a push during the download cannot mix two versions.
    config: RemoteFile,
}

struct RemoteFile {
    name: String,
    commit: String,
    etag: String,
    download: Download,
}

impl<'a> Repository<'a> {
    pub fn open(
        client: &'a Client,
        id: &'a ModelId,
        cache: &'a ModelCache,
    ) -> Result<Self, HubError> {
        let name = id.gguf.as_deref().unwrap_or(CONFIG);
        let config = describe(client, id, cache, None, name)?;
        let config = config.ok_or_else(|| not_published(client, id, name))?;
        Ok(Self {
            client,
            id,
            cache,
            config,
        })
    }

    pub fn download_config(&self) -> Result<PathBuf, HubError> {
        let config = self.fetch_quietly(&self.config)?;
        self.cache.set_commit(&self.id.revision, self.commit())?;
        Ok(config)
    }

    pub fn missing_bytes(&self) -> Result<u64, HubError> {
        let files = self.other_files(Parts::All)?;
        let (total, resumed) = download::total_and_resumed_bytes(&self.to_fetch(&files));
        Ok(total - resumed)
    }

    pub fn download(
        &self,
        parts: Parts,
        on_event: &mut dyn FnMut(DownloadEvent),
    ) -> Result<ModelFiles, HubError> {
        let files = self.other_files(parts)?;
        download::fetch_all(self.client, &self.id.name, &self.to_fetch(&files), on_event)?;
        for file in [&self.config].into_iter().chain(&files) {
            if !self.is_cached(&file.name) {
                self.cache.link(self.commit(), &file.name, &file.etag)?;
            }
        }
        if self.id.gguf.is_none() && !self.is_cached(TOKENIZER_CONFIG) {
            self.cache.note_absence(self.commit(), TOKENIZER_CONFIG)?;
        }
        self.cache.set_commit(&self.id.revision, self.commit())?;
        self.cache.files(self.id, parts)
    }

    fn commit(&self) -> &str {
        &self.config.commit
    }

    fn is_cached(&self, name: &str) -> bool {
        self.cache.snapshot(self.commit()).join(name).is_file()
    }

    /// The needed files other than the config.
    fn other_files(&self, parts: Parts) -> Result<Vec<RemoteFile>, HubError> {
        let optional =
            |name: &str| describe(self.client, self.id, self.cache, Some(self.commit()), name);
        let missing = |name: &str| not_published(self.client, self.id, name);
        let required = |name: &str| optional(name)?.ok_or_else(|| missing(name));

        if let Some(file) = &self.id.gguf {
            let others = folder::gguf_parts(file)
                .into_iter()
                .filter(|part| part != file);
            return others.map(|part| required(&part)).collect();
        }
        let mut files = Vec::new();
        for name in TOKENIZER_EXTRAS {
            files.extend(optional(name)?);
        }
        files.push(required(TOKENIZER)?);
        if parts == Parts::Tokenizer {
            return Ok(files);
        }
        if let Some(weights) = optional(WEIGHTS)? {
            files.push(weights);
        } else {
            let index = optional(WEIGHTS_INDEX)?.ok_or_else(|| missing(WEIGHTS))?;
            for shard in folder::shard_names(&self.fetch_quietly(&index)?)? {
                files.push(required(&shard)?);
            }
        }
        Ok(files)
    }

    /// Leaves out blobs that another revision or an interrupted run has brought already.
    fn to_fetch<'f>(&'f self, other_files: &'f [RemoteFile]) -> Vec<&'f Download> {
        let files = [&self.config].into_iter().chain(other_files);
        files
            .filter(|file| !self.is_cached(&file.name) && !file.download.destination.is_file())
            .map(|file| &file.download)
            .collect()
    }

    fn fetch_quietly(&self, file: &RemoteFile) -> Result<PathBuf, HubError> {
        if !self.is_cached(&file.name) {
            file.download.run(self.client, 0, &mut |_| {})?;
            self.cache.link(self.commit(), &file.name, &file.etag)?;
        }
        Ok(self.cache.snapshot(self.commit()).join(&file.name))
    }
}

/// What the headers along a chain of redirects say about a file.
#[derive(Default)]
struct Metadata {
    commit: Option<String>,
    etag: Option<String>,
    size: Option<u64>,
}

impl Metadata {
    /// The first value wins: the storage behind the Hub has etags of its own, which are not the
    /// file's hash. A redirect's plain headers describe the redirect itself.
    fn learn(&mut self, response: &Response) -> bool {
        let header = |name| http::header(response, name);
        let plain = |name| header(name).filter(|_| response.status().is_success());
        let etag = header("x-linked-etag").or(plain("etag"));
        let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"').to_owned());
        let size = header("x-linked-size").or(plain("content-length"));
        self.commit = self
            .commit
            .take()
            .or(header("x-repo-commit").map(str::to_owned));
        self.etag = self.etag.take().or(etag);
        self.size = self.size.or(size.and_then(|size| size.parse().ok()));
        self.commit.is_some() && self.etag.is_some() && self.size.is_some()
    }
}

/// Asks the Hub about one file, at `commit` once that is known. `None` if there is no such file.
fn describe(
    client: &Client,
    id: &ModelId,
    cache: &ModelCache,
    commit: Option<&str>,
    name: &str,
) -> Result<Option<RemoteFile>, HubError> {
    let url_at = |revision: &str| {
        let endpoint = client.endpoint();
        let revision = revision.replace('/', "%2F");
        let url = format!("{endpoint}/{}/resolve/{revision}/{name}", id.name);
        http::parse_url(&url).ok_or_else(|| HubError::InvalidSetting {
            setting: "HF_ENDPOINT".to_owned(),
            cause: "expected an address such as https://huggingface.co".to_owned(),
        })
    };
    let what = format!("{name} of model {id}");
    let mut metadata = Metadata::default();
    let url = url_at(commit.unwrap_or(&id.revision))?;
    let answer = client.head(&what, &url, &mut |response| metadata.learn(response))?;
    if answer.status() >= 400 {
        return refusal(client, id, &answer, &what, commit.is_some()).map_or(Ok(None), Err);
    }

    let commit = commit.map(str::to_owned).or(metadata.commit);
    let Some(commit) = commit.filter(|commit| spec::is_commit(commit)) else {
        let cause = "named no valid commit, so it is not a Hugging Face Hub; check HF_ENDPOINT, \
                     and whether the network wants you to log in";
        return Err(answer.bad(&what, cause));
    };
    let commit = commit.to_ascii_lowercase();
    if spec::is_commit(&id.revision) && !commit.eq_ignore_ascii_case(&id.revision) {
        return Err(answer.bad(&what, &format!("answered with another commit, {commit}")));
    }
    let Some(etag) = metadata.etag.filter(|etag| spec::is_safe_name(etag)) else {
        return Err(answer.bad(&what, "sent no etag that can serve as a file name"));
    };
    let blob = cache.blob(&etag);
    let download = Download {
        what,
        url: url_at(&commit)?,
        size: metadata.size,
        checksum: Some(etag.clone()),
        partial: blob.with_added_extension("incomplete"),
        destination: blob,
        lock: cache.lock(&etag),
    };
    Ok(Some(RemoteFile {
        name: name.to_owned(),
        commit,
        etag,
        download,
    }))
}

/// The error that a refusal stands for; `None` if only the file is absent.
fn refusal(
    client: &Client,
    id: &ModelId,
    answer: &Answer,
    what: &str,
    model_exists: bool,
) -> Option<HubError> {
    let model = id.name.clone();
    let host = answer.host.clone();
    // Mirrors often leave out the Hub's error code.
    let code = http::header(&answer.response, "x-error-code");
    Some(match (code, answer.status()) {
        (Some("EntryNotFound"), _) => return None,
        (None, 404) if model_exists => return None,
        (_, 401) if answer.token_was_refused => HubError::TokenRefused { model, host },
        (Some("GatedRepo"), _) => {
            let page = http::without_secrets(&format!("{}/{model}", client.endpoint()));
            HubError::Gated { model, page }
        }
        (Some("RevisionNotFound"), _) => HubError::UnknownRevision {
            model,
            revision: id.revision.clone(),
            host,
        },
        // The Hub answers 401 for an unknown model, so as not to reveal private ones.
        (_, 401 | 404) => {
            let model = id.to_string();
            HubError::UnknownModel { model, host }
        }
        (_, 403) => HubError::Forbidden { model, host },
        _ => answer.status_error(what),
    })
}

fn not_published(client: &Client, id: &ModelId, file: &str) -> HubError {
    let endpoint = http::parse_url(client.endpoint());
    HubError::NotPublished {
        model: id.to_string(),
        file: file.to_owned(),
        host: endpoint.as_ref().map(http::host).unwrap_or_default(),
    }
}
