//! Download settings, and the environment variables that `huggingface_hub` reads them from.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt, fs};

/// Where models are kept and how the Hub is reached.
///
/// The default has no cache folder and ignores the environment.
#[derive(Clone)]
#[non_exhaustive]
pub struct HubSettings {
    /// The folder that holds the `models--*` folders.
    pub cache: Option<PathBuf>,
    /// The address of the Hub or a mirror.
    pub endpoint: String,
    /// An access token, sent to the endpoint and to no other host.
    pub token: Option<String>,
    /// Forbids every request.
    pub offline: bool,
    /// How long a server may stay silent.
    pub timeout: Duration,
    /// The pause before the first retry; it doubles with each further one.
    pub retry_delay: Duration,
    /// The proxy for `https` addresses.
    pub https_proxy: Option<String>,
    /// The proxy for `http` addresses.
    pub http_proxy: Option<String>,
    /// Comma-separated hosts and domains that are reached without a proxy.
    pub no_proxy: String,
}

impl Default for HubSettings {
    fn default() -> Self {
        Self {
            cache: None,
            endpoint: "https://huggingface.co".to_owned(),
            token: None,
            offline: false,
            timeout: Duration::from_secs(30),
            retry_delay: Duration::from_millis(500),
            https_proxy: None,
            http_proxy: None,
            no_proxy: String::new(),
        }
    }
}

impl HubSettings {
    /// The settings in this process's environment.
    pub fn from_env() -> Self {
        Self::from_variables(|name| match name {
            "HOME" => env::home_dir().map(PathBuf::into_os_string),
            _ => env::var_os(name),
        })
    }

    /// The settings in any environment. An empty variable counts as unset.
    pub fn from_variables(variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let first = |names: &[&str]| {
            let mut values = names.iter().filter_map(|name| variable(name));
            values.find(|value| !value.is_empty())
        };
        let text = |names: &[&str]| Some(first(names)?.to_string_lossy().trim().to_owned());
        let is_on = |names: &[&str]| {
            text(names).is_some_and(|value| {
                matches!(value.to_lowercase().as_str(), "1" | "on" | "yes" | "true")
            })
        };
        let home = first(&["HOME"]).map(PathBuf::from);
        let path = |names: &[&str]| Some(expand_tilde(first(names)?.into(), home.as_deref()));

        let hf_home = path(&["HF_HOME"]).or_else(|| {
            let caches = path(&["XDG_CACHE_HOME"]).or_else(|| Some(home.as_ref()?.join(".cache")));
            Some(caches?.join("huggingface"))
        });
        let in_hf_home = |name| Some(hf_home.as_ref()?.join(name));
        let token = text(&["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]).or_else(|| {
            let file = path(&["HF_TOKEN_PATH"]).or_else(|| in_hf_home("token"))?;
            Some(fs::read_to_string(file).ok()?.trim().to_owned())
        });
        let timeout = text(&["HF_HUB_DOWNLOAD_TIMEOUT"])
            .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok())
            .filter(|timeout| !timeout.is_zero());

        let default = Self::default();
        Self {
            cache: path(&["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"]).or_else(|| in_hf_home("hub")),
            endpoint: text(&["HF_ENDPOINT"]).unwrap_or(default.endpoint),
            token: token.filter(|t| !t.is_empty() && !is_on(&["HF_HUB_DISABLE_IMPLICIT_TOKEN"])),
            offline: is_on(&["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"]),
            timeout: timeout.unwrap_or(default.timeout),
            retry_delay: default.retry_delay,
            https_proxy: text(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            http_proxy: text(&["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]),
            no_proxy: text(&["no_proxy", "NO_PROXY"]).unwrap_or_default(),
        }
    }
}

/// Variables set in a `.env` file or a Dockerfile reach us without a shell's expansion.
fn expand_tilde(path: PathBuf, home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

/// Leaves out the token and the addresses, which may hold passwords.
impl fmt::Debug for HubSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HubSettings")
            .field("cache", &self.cache)
            .field("offline", &self.offline)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
