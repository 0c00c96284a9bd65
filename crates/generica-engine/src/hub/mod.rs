//! Finds a model's files in a folder, in the Hugging Face cache or on the Hub.
//!
//! The cache has the layout of Python's `huggingface_hub`, so each reuses what the other
//! fetched. Unlike Python, a cached model is never checked for updates: results stay the same
//! from day to day, and starting costs no request.

mod cache;
mod download;
mod error;
mod files;
mod folder;
pub(crate) mod http;
mod repository;
mod settings;
mod spec;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use cache::CachedModel;
pub use download::DownloadEvent;
pub use error::HubError;
pub(crate) use error::LONGEST_WAIT;
pub use files::ModelFiles;
pub(crate) use files::{CHAT_TEMPLATE, GGUF_MAGIC, TOKENIZER_CONFIG, is_gguf_file};
pub use settings::HubSettings;

use cache::ModelCache;
use files::{CONFIG, Parts};
use repository::Repository;
use spec::{ModelId, Spec};

/// The Hugging Face Hub and its cache on this computer.
///
/// A model is named by a `spec`: a folder, a GGUF file, `ID`, or `OWNER/NAME/FILE.gguf`. The last two
/// may end in `@REVISION`.
#[derive(Debug)]
pub struct Hub {
    settings: HubSettings,
    client: http::Client,
}

impl Hub {
    /// A hub set up by the usual environment variables.
    pub fn from_env() -> Self {
        Self::new(HubSettings::from_env())
    }

    /// A hub with explicit settings. A bad one is reported when it is first needed.
    pub fn new(settings: HubSettings) -> Self {
        let client = http::Client::new(settings.clone());
        Self { settings, client }
    }

    /// The folder of the cache.
    pub fn cache_folder(&self) -> Result<&Path, HubError> {
        let folder = self.settings.cache.as_deref();
        folder.ok_or(HubError::NoCacheFolder)
    }

    /// Finds the model's files, and downloads those that are missing.
    pub fn locate(
        &self,
        spec: &str,
        on_event: &mut dyn FnMut(DownloadEvent),
    ) -> Result<ModelFiles, HubError> {
        self.files(spec, Parts::All, on_event)
    }

    /// Like [`locate`](Self::locate), but without the weights, unless a GGUF file holds them too.
    pub fn tokenizer_files(
        &self,
        spec: &str,
        on_event: &mut dyn FnMut(DownloadEvent),
    ) -> Result<ModelFiles, HubError> {
        self.files(spec, Parts::Tokenizer, on_event)
    }

    fn files(
        &self,
        spec: &str,
        parts: Parts,
        on_event: &mut dyn FnMut(DownloadEvent),
    ) -> Result<ModelFiles, HubError> {
        match Spec::parse(spec)? {
            Spec::Folder(path) => folder::model_files(spec, &path, parts),
            Spec::Gguf { folder, file } => folder::gguf_files(spec, &folder, &file),
            Spec::Hub(id) => {
                let cache = self.model_cache(&id)?;
                match cache.files(&id, parts) {
                    Ok(files) => {
                        self.complete_tokenizer(id, &cache, &files);
                        Ok(files)
                    }
                    Err(missing) => self
                        .repository(&id, &cache, missing)?
                        .download(parts, on_event),
                }
            }
        }
    }

    /// Fetches the tokenizer's settings, at the cached commit, if whoever cached the model never
    /// asked for them. The model runs without them, so a Hub that is out of reach is no error.
    fn complete_tokenizer(&self, id: ModelId, cache: &ModelCache, files: &ModelFiles) {
        const PATIENCE: Duration = Duration::from_secs(3);
        let Some(revision) = files.revision.clone() else {
            return;
        };
        if self.settings.offline || id.gguf.is_some() || cache.knows(&revision, TOKENIZER_CONFIG) {
            return;
        }
        let client = http::Client::new(HubSettings {
            timeout: self.settings.timeout.min(PATIENCE),
            retry_delay: Duration::ZERO,
            ..self.settings.clone()
        });
        let _ = Repository::open(&client, &ModelId { revision, ..id }, cache)
            .and_then(|repository| repository.download(Parts::Tokenizer, &mut drop));
    }

    /// Finds `config.json` alone, so that a model can be refused before its weights are fetched. GGUF has none.
    pub fn config(&self, spec: &str) -> Result<Option<PathBuf>, HubError> {
        match Spec::parse(spec)? {
            Spec::Folder(path) => folder::required_file(spec, &path, CONFIG).map(Some),
            Spec::Hub(id) if id.gguf.is_none() => {
                let cache = self.model_cache(&id)?;
                cache
                    .config(&id.revision)
                    .or_else(|missing| self.repository(&id, &cache, missing)?.download_config())
                    .map(Some)
            }
            Spec::Gguf { .. } | Spec::Hub(_) => Ok(None),
        }
    }

    /// How many bytes [`locate`](Self::locate) would download; 0 if the model is ready.
    pub fn missing_bytes(&self, spec: &str) -> Result<u64, HubError> {
        let Spec::Hub(id) = Spec::parse(spec)? else {
            return self.locate(spec, &mut drop).map(|_| 0);
        };
        let cache = self.model_cache(&id)?;
        match cache.files(&id, Parts::All) {
            Ok(_) => Ok(0),
            Err(missing) => self.repository(&id, &cache, missing)?.missing_bytes(),
        }
    }

    /// The models in the cache, by name, whichever program fetched them.
    pub fn cached_models(&self) -> Result<Vec<CachedModel>, HubError> {
        cache::list(self.cache_folder()?)
    }

    /// Deletes every cached revision of a model, and returns the bytes that they took.
    pub fn remove(&self, name: &str) -> Result<u64, HubError> {
        spec::check_name(name)?;
        ModelCache::new(self.cache_folder()?, name).remove()
    }

    /// Downloads any `url` to `destination`, with the proxies, retries and resuming of models.
    ///
    /// Does nothing if `destination` exists. The partial file and a lock lie beside it. Only the
    /// size is verified, so the caller checks the content.
    pub fn download(
        &self,
        url: &str,
        destination: &Path,
        on_event: &mut dyn FnMut(DownloadEvent),
    ) -> Result<(), HubError> {
        if destination.is_file() {
            return Ok(());
        }
        if self.settings.offline {
            return Err(HubError::Offline {
                what: http::without_secrets(url),
                file: files::file_name(destination),
                folder: files::parent(destination).to_owned(),
            });
        }
        download::fetch_url(&self.client, url, destination, on_event)
    }

    fn model_cache(&self, id: &ModelId) -> Result<ModelCache, HubError> {
        Ok(ModelCache::new(self.cache_folder()?, &id.name))
    }

    /// Turns to the Hub for what the cache lacks, or says why that is not possible.
    fn repository<'a>(
        &'a self,
        id: &'a ModelId,
        cache: &'a ModelCache,
        missing: HubError,
    ) -> Result<Repository<'a>, HubError> {
        match missing {
            HubError::MissingFile { file, folder, .. } if self.settings.offline => {
                let what = id.to_string();
                Err(HubError::Offline { what, file, folder })
            }
            HubError::MissingFile { .. } => Repository::open(&self.client, id, cache),
            other => Err(other),
        }
    }
}
