//! The folder where Generica keeps what it installs or computes.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

/// `GENERICA_HOME`, or else `generica` in the platform's cache folder.
pub(crate) fn folder() -> Option<PathBuf> {
    generica_home(env::consts::OS, env::home_dir(), |name| env::var_os(name))
}

fn generica_home(
    system: &str,
    home: Option<PathBuf>,
    variable: impl Fn(&str) -> Option<OsString>,
) -> Option<PathBuf> {
    let path = |name| {
        variable(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    path("GENERICA_HOME").or_else(|| {
        let caches = match system {
            "windows" => path("LOCALAPPDATA"),
            "macos" => home.map(|home| home.join("Library/Caches")),
            _ => path("XDG_CACHE_HOME").or(home.map(|home| home.join(".cache"))),
        };
        Some(caches?.join("generica"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_follows_the_platform_unless_it_is_set() {
        for (system, home, variable, expected) in [
            ("linux", None, "GENERICA_HOME", Some("/set")),
            (
                "linux",
                Some("/me"),
                "XDG_CACHE_HOME",
                Some("/set/generica"),
            ),
            ("linux", Some("/me"), "", Some("/me/.cache/generica")),
            (
                "macos",
                Some("/me"),
                "",
                Some("/me/Library/Caches/generica"),
            ),
            ("windows", None, "LOCALAPPDATA", Some("/set/generica")),
            ("linux", None, "", None),
        ] {
            let variables = |name: &str| (name == variable).then(|| "/set".into());
            let folder = generica_home(system, home.map(PathBuf::from), variables);
            assert_eq!(folder, expected.map(PathBuf::from));
        }
    }
}
