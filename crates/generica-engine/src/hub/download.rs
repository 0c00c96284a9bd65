//! Fetches one file: under a lock, resumed where it broke off, verified, then renamed.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha1::Sha1;
use sha2::{Digest, Sha256};
use url::Url;

use super::error::HubError;
use super::files::{file_name, parent};
use super::http::{self, Client};
use super::spec;

/// Attempts in a row that bring no new byte, before giving up.
const ATTEMPTS: u32 = 5;
const CHUNK_BYTES: usize = 256 * 1024;
const SHA256_DIGITS: usize = 64;

/// A step in a download. Nothing is reported when there is nothing to fetch.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum DownloadEvent {
    /// Comes first, before any weights are fetched.
    Started {
        /// The model or file.
        name: String,
        /// The size of all the files to fetch; 0 if the server does not say.
        total_bytes: u64,
        /// The part of the total that an earlier, interrupted download left.
        resumed_bytes: u64,
    },
    /// More bytes have arrived.
    Progress {
        /// How much of the total is on disk, resumed bytes included.
        done_bytes: u64,
    },
    /// Another process is fetching the same file, and this one waits for it.
    Waiting {
        /// The file's name.
        file: String,
    },
    /// The transfer broke off and will be continued.
    Retrying {
        /// What went wrong, for a person to read.
        cause: String,
    },
    /// Every file is verified and in place.
    Finished,
}

/// A file to fetch.
pub(super) struct Download {
    /// Names the file in messages.
    pub what: String,
    pub url: Url,
    pub size: Option<u64>,
    /// Verified if it is a SHA-256 (large files on the Hub) or a git blob's SHA-1 (the others).
    pub checksum: Option<String>,
    pub destination: PathBuf,
    pub partial: PathBuf,
    pub lock: PathBuf,
}

impl Download {
    /// The bytes that an earlier attempt left.
    pub fn resumed_bytes(&self) -> u64 {
        let length = fs::metadata(&self.partial).map_or(0, |metadata| metadata.len());
        // Without a size, nothing shows that the partial file is a part of this file.
        if self.size.is_some_and(|size| length <= size) {
            length
        } else {
            0
        }
    }

    /// Fetches the file. Progress counts on from `done_before`, the size of earlier files.
    pub fn run(
        &self,
        client: &Client,
        done_before: u64,
        on_event: &mut dyn FnMut(DownloadEvent),
    ) -> Result<(), HubError> {
        let _lock = self.take_lock(on_event)?;
        if self.destination.is_file() {
            return Ok(());
        }
        let folder = parent(&self.partial);
        fs::create_dir_all(folder).map_err(HubError::at(folder))?;

        let mut may_restart = self.resumed_bytes() > 0;
        loop {
            self.transfer_with_retries(client, done_before, on_event)?;
            let Some(cause) = self.flaw().map_err(HubError::at(&self.partial))? else {
                break;
            };
            fs::remove_file(&self.partial).map_err(HubError::at(&self.partial))?;
            // The fault may lie in what an earlier run left, so that earns one fresh start.
            if !std::mem::take(&mut may_restart) {
                return Err(HubError::Corrupt {
                    what: self.what.clone(),
                    host: http::host(&self.url),
                    cause,
                });
            }
        }
        // Synced first, or a power cut could leave an empty file under the final name.
        let file = OpenOptions::new().append(true).open(&self.partial);
        file.and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(&self.partial, &self.destination))
            .map_err(HubError::at(&self.destination))
    }

    /// The system releases the lock when its holder ends, so a killed process blocks nobody.
    fn take_lock(&self, on_event: &mut dyn FnMut(DownloadEvent)) -> Result<File, HubError> {
        let file = fs::create_dir_all(parent(&self.lock))
            .and_then(|()| File::create(&self.lock))
            .map_err(HubError::at(&self.lock))?;
        // Any other failure is a file system without locks, where verification must do.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            on_event(DownloadEvent::Waiting {
                file: self.what.clone(),
            });
            file.lock().map_err(HubError::at(&self.lock))?;
        }
        Ok(file)
    }

    fn transfer_with_retries(
        &self,
        client: &Client,
        done_before: u64,
        on_event: &mut dyn FnMut(DownloadEvent),
    ) -> Result<(), HubError> {
        let mut furthest = self.resumed_bytes();
        let mut failures = 0;
        loop {
            let mut on_progress = |bytes: u64| {
                let done_bytes = done_before.saturating_add(bytes);
                on_event(DownloadEvent::Progress { done_bytes });
            };
            let error = match self.transfer(client, &mut on_progress) {
                Err(error) if error.is_transient() => error,
                other => return other,
            };
            let reached = self.resumed_bytes();
            failures = if reached > furthest { 1 } else { failures + 1 };
            furthest = furthest.max(reached);
            if failures == ATTEMPTS {
                return Err(error);
            }
            let cause = match &error {
                HubError::Network { host, cause, .. } => format!("{host}: {cause}"),
                other => other.to_string(),
            };
            on_event(DownloadEvent::Retrying { cause });
            client.pause(&error, failures)?;
        }
    }

    /// Makes one request for the rest of the file, and appends what arrives.
    fn transfer(&self, client: &Client, on_progress: &mut dyn FnMut(u64)) -> Result<(), HubError> {
        let mut position = self.resumed_bytes();
        if position > 0 && Some(position) == self.size {
            return Ok(());
        }
        let mut answer = client.get(&self.what, &self.url, position)?;
        let range = http::header(&answer.response, "content-range").unwrap_or_default();
        match answer.status() {
            // A server that knows no ranges sends the whole file again.
            200 => position = 0,
            206 if range.starts_with(&format!("bytes {position}-")) => {}
            206 => return Err(answer.bad(&self.what, "sent another part than was asked for")),
            _ => return Err(answer.status_error(&self.what)),
        }
        let mut options = OpenOptions::new();
        match position {
            0 => options.write(true).create(true).truncate(true),
            _ => options.append(true),
        };
        let mut file = options
            .open(&self.partial)
            .map_err(HubError::at(&self.partial))?;

        let broken =
            |error: io::Error| http::transport_error(&self.what, &answer.host, error.into());
        let mut body = answer.response.body_mut().as_reader();
        let mut chunk = vec![0; CHUNK_BYTES];
        // A server that sends more than it announced is cut off, and fails verification.
        while self.size.is_none_or(|size| position <= size) {
            let length = match body.read(&mut chunk) {
                Ok(0) => break,
                Ok(length) => length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(broken(error)),
            };
            file.write_all(&chunk[..length])
                .map_err(HubError::at(&self.partial))?;
            position += length as u64;
            on_progress(position);
            crate::interrupt::check()?;
        }
        if self.size.is_some_and(|size| position < size) {
            return Err(broken(io::Error::other("the file ended early")));
        }
        Ok(())
    }

    /// What is wrong with the finished partial file, if anything.
    fn flaw(&self) -> io::Result<Option<String>> {
        let file = File::open(&self.partial)?;
        let length = file.metadata()?.len();
        if let Some(size) = self.size.filter(|&size| size != length) {
            return Ok(Some(format!("expected {size} bytes, got {length}")));
        }
        let expected = self.checksum.as_deref().unwrap_or_default();
        let actual = if spec::is_hex(expected, SHA256_DIGITS) {
            hash(Sha256::new(), file)?
        } else if spec::is_hex(expected, spec::SHA1_DIGITS) {
            hash(Sha1::new_with_prefix(format!("blob {length}\0")), file)?
        } else {
            return Ok(None);
        };
        let differs = !actual.eq_ignore_ascii_case(expected);
        Ok(differs.then(|| format!("expected checksum {expected}, got {actual}")))
    }
}

/// Fetches a file that is not part of a model.
pub(super) fn fetch_url(
    client: &Client,
    address: &str,
    destination: &Path,
    on_event: &mut dyn FnMut(DownloadEvent),
) -> Result<(), HubError> {
    let url = http::parse_url(address).ok_or_else(|| HubError::InvalidSetting {
        setting: format!("the address {address:?}"),
        cause: "expected http:// or https://, and a host".to_owned(),
    })?;
    let what = file_name(Path::new(url.path()));
    // Some servers refuse HEAD. The download then goes ahead without a size, and GET decides.
    let answer = client.head(&what, &url, &mut |_| false)?;
    let header = |name| http::header(&answer.response, name).filter(|_| answer.status() == 200);
    let size = header("content-length").and_then(|size| size.parse().ok());

    // The partial file is named for this version of the file, so that two are never spliced.
    let version = format!(
        "{size:?} {:?} {:?}",
        header("etag"),
        header("last-modified")
    );
    let version = hex(&Sha256::digest(version)[..8]);
    let download = Download {
        what,
        url,
        size,
        checksum: None,
        destination: destination.to_owned(),
        partial: destination.with_added_extension(format!("{version}.incomplete")),
        lock: destination.with_added_extension("lock"),
    };
    fetch_all(client, &download.what, &[&download], on_event)
}

/// Checks that there is room, says how much is coming, and fetches the files in turn.
pub(super) fn fetch_all(
    client: &Client,
    name: &str,
    downloads: &[&Download],
    on_event: &mut dyn FnMut(DownloadEvent),
) -> Result<(), HubError> {
    let Some(first) = downloads.first() else {
        return Ok(());
    };
    let (total_bytes, resumed_bytes) = total_and_resumed_bytes(downloads);
    check_space(
        name,
        parent(&first.destination),
        total_bytes - resumed_bytes,
    )?;
    on_event(DownloadEvent::Started {
        name: name.to_owned(),
        total_bytes,
        resumed_bytes,
    });
    let mut done_bytes = resumed_bytes;
    for download in downloads {
        let done_before = done_bytes.saturating_sub(download.resumed_bytes());
        download.run(client, done_before, on_event)?;
        done_bytes = done_before.saturating_add(download.size.unwrap_or(0));
    }
    on_event(DownloadEvent::Finished);
    Ok(())
}

pub(super) fn total_and_resumed_bytes(downloads: &[&Download]) -> (u64, u64) {
    downloads.iter().fold((0, 0), |(total, resumed), download| {
        let total = total.saturating_add(download.size.unwrap_or(0));
        (total, resumed + download.resumed_bytes())
    })
}

fn check_space(what: &str, folder: &Path, needed: u64) -> Result<(), HubError> {
    let existing = folder.ancestors().find(|ancestor| ancestor.is_dir());
    match fs4::statvfs(existing.unwrap_or(Path::new("."))) {
        // Some network file systems report a size of zero; a failed write will tell there.
        Ok(disk) if disk.total_space() > 0 && disk.available_space() < needed => {
            Err(HubError::NotEnoughSpace {
                what: what.to_owned(),
                folder: folder.to_owned(),
                needed,
                available: disk.available_space(),
            })
        }
        _ => Ok(()),
    }
}

fn hash(mut hasher: impl Digest, mut file: File) -> io::Result<String> {
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(hex(&hasher.finalize())),
            length => hasher.update(&chunk[..length]),
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
