//! Installing data sets from files and from a loopback server, and looking terms up in ConceptNet.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use generica::data::{
    ConceptNet, DataError, DataSet, DataStore, InstallEvent, LinkKind, WordClass,
};
use generica_engine::hub::{DownloadEvent, Hub, HubSettings};
use tempfile::TempDir;

fn edge(relation: &str, start: &str, end: &str, weight: f32) -> String {
    format!(
        "/a/[]\t/r/{relation}\t/c/{start}\t/c/{end}\t{{\"dataset\": \"/d/test\", \"weight\": {weight}}}\n"
    )
}

fn small_dump() -> String {
    [
        ("IsA", "en/owl/n/wn/animal", "en/bird/n/wn/animal", 2.0),
        ("IsA", "en/owl", "en/bird", 1.0),
        ("IsA", "en/emperor_penguin", "en/bird", 4.5),
        ("IsA", "en/bat", "en/bird", -1.0),
        ("IsA", "en/bird/n", "en/bird", 1.0),
        ("IsA", "en/bird", "en/animal", 1.0),
        ("IsA", "fr/hibou", "en/bird", 9.0),
        ("IsA", "en/bitewing", "en/x_ray", 1.0),
        ("IsA", "en/tsetse", "en/fly", 1.0),
        ("InstanceOf", "en/tweety", "en/bird", 0.5),
        ("MannerOf", "en/soar/v", "en/fly/v", 2.0),
        ("RelatedTo", "en/nest", "en/bird", 9.0),
        ("Synonym", "en/bird/n", "en/fowl", 9.0),
        ("Synonym", "en/birdwatch/v", "en/bird", 1.0),
    ]
    .map(|(relation, start, end, weight)| edge(relation, start, end, weight))
    .concat()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn conceptnet() -> &'static DataSet {
    DataSet::named("ConceptNet").unwrap()
}

struct Setup {
    home: TempDir,
    store: DataStore,
    hub: Hub,
}

impl Setup {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        let mut settings = HubSettings::default();
        settings.retry_delay = Duration::from_millis(1);
        let (store, hub) = (DataStore::new(home.path().join("data")), Hub::new(settings));
        Self { home, store, hub }
    }

    fn install_from(&self, source: &str) -> Result<Vec<InstallEvent>, DataError> {
        let mut events = Vec::new();
        self.store
            .install(conceptnet(), Some(source), &self.hub, &mut |event| {
                events.push(event)
            })?;
        Ok(events)
    }

    fn install(&self, dump: impl AsRef<[u8]>) -> Result<Vec<InstallEvent>, DataError> {
        let path = self.home.path().join("dump.csv");
        fs::write(&path, dump).unwrap();
        self.install_from(path.to_str().unwrap())
    }

    fn open(&self) -> ConceptNet {
        ConceptNet::open(&self.store).unwrap().unwrap()
    }
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, DataError>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{part:?} is not in: {message}");
}

/// Serves `content`, but hangs up after 100 bytes of each answer. Reports each GET's offset.
fn serve_unreliably(content: Vec<u8>) -> (String, mpsc::Receiver<usize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/dump.csv.gz", listener.local_addr().unwrap());
    let (report, offsets) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let range = request
                .iter()
                .find_map(|line| line.strip_prefix("range: bytes="));
            let offset = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
            let (status, size) = (if offset > 0 { 206 } else { 200 }, content.len());
            let head = format!(
                "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\
                 content-range: bytes {offset}-{}/{size}\r\n\r\n",
                size - offset,
                size - 1
            );
            stream.write_all(head.as_bytes()).unwrap();
            if request[0].starts_with("GET") {
                let _ = report.send(offset);
                stream
                    .write_all(&content[offset..size.min(offset + 100)])
                    .unwrap();
            }
        }
    });
    (url, offsets)
}

#[test]
fn subtypes_come_by_weight_and_before_synonyms() {
    let setup = Setup::new();
    setup.install(small_dump()).unwrap();
    let net = setup.open();
    assert_eq!(
        net.subtypes(" Bird"),
        ["emperor penguin", "owl", "tweety", "fowl"]
    );
    assert_eq!(net.subtypes("fowl"), ["bird"]);
    assert_eq!(net.subtypes("X-ray"), ["bitewing"]);
    assert_eq!(net.subtypes("fly"), ["tsetse"]);
    for absent in ["", "aardvark", "bir", "owl", "zebra"] {
        assert_eq!(net.subtypes(absent), [""; 0]);
    }
    let kinds = |term, class| {
        net.links(term, class)
            .iter()
            .map(|link| (link.kind, link.weight))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        kinds("bird", WordClass::Noun)[1..],
        [
            (LinkKind::Subtype, 2.0),
            (LinkKind::Instance, 0.5),
            (LinkKind::Synonym, 9.0)
        ]
    );
    assert_eq!(kinds("fly", WordClass::Verb), [(LinkKind::Manner, 2.0)]);
    assert_eq!(kinds("bird", WordClass::Verb), [(LinkKind::Synonym, 1.0)]);
}

#[test]
fn every_term_of_a_large_dump_is_found() {
    let pair = |i| {
        edge(
            "IsA",
            &format!("en/part_{i}"),
            &format!("en/whole_{}", i % 1500),
            1.0,
        )
    };
    let setup = Setup::new();
    setup
        .install(gzip(&(0..6000).map(pair).collect::<String>()))
        .unwrap();
    let net = setup.open();
    for whole in 0..1500 {
        let mut expected = [0, 1500, 3000, 4500].map(|step| format!("part {}", whole + step));
        expected.sort();
        assert_eq!(net.subtypes(&format!("whole {whole}")), expected);
    }
}

#[test]
fn the_published_sample_is_read() {
    let Some(sample) = generica_engine::testing::shared_data("conceptnet/assertions.csv") else {
        return;
    };
    let setup = Setup::new();
    setup.install_from(sample.to_str().unwrap()).unwrap();
    let net = setup.open();
    assert_eq!(
        net.subtypes("evaluating"),
        ["adjudging", "checking", "evaluating action"]
    );
    assert_eq!(
        net.subtypes("test"),
        ["assay", "run", "trial", "challenge", "examination", "quiz"]
    );
}

#[test]
fn a_download_resumes_and_leaves_only_the_index() {
    let setup = Setup::new();
    assert!(ConceptNet::open(&setup.store).unwrap().is_none());
    assert_error(
        setup.store.remove(conceptnet()),
        "conceptnet is not installed",
    );

    let dump = gzip(&small_dump());
    let total_bytes = dump.len() as u64;
    let (url, offsets) = serve_unreliably(dump);
    let events = setup.install_from(&url).unwrap();
    assert_eq!(Vec::from_iter(offsets.try_iter())[..3], [0, 100, 200]);
    assert!(events.contains(&InstallEvent::Download(DownloadEvent::Finished)));
    assert_eq!(
        events.last(),
        Some(&InstallEvent::Indexing {
            done_bytes: total_bytes,
            total_bytes
        })
    );
    assert_eq!(setup.open().subtypes("fly"), ["tsetse"]);

    let folder = setup.store.folder().join("conceptnet");
    assert_eq!(folder.read_dir().unwrap().count(), 1);
    fs::write(folder.join("mine.txt"), "").unwrap();
    let bytes = setup.store.installed_bytes(conceptnet()).unwrap();
    assert_eq!(setup.store.remove(conceptnet()).unwrap(), bytes);
    assert_eq!(setup.store.installed_bytes(conceptnet()), None);
    assert!(folder.join("mine.txt").exists());
}

#[test]
fn a_corrupt_download_is_fetched_afresh_next_time() {
    let setup = Setup::new();
    let (url, offsets) = serve_unreliably(b"<html>Please log in</html>".to_vec());
    for _ in 0..2 {
        assert_error(
            setup.install_from(&url),
            "the download dump.csv.gz is not a whole ConceptNet dump",
        );
    }
    assert_eq!(Vec::from_iter(offsets.try_iter()), [0, 0]);
}

#[test]
fn a_bad_dump_is_refused_and_the_old_index_stays() {
    let setup = Setup::new();
    let (dump, packed) = (small_dump(), gzip(&small_dump()));
    setup.install(&dump).unwrap();
    let mut wrong_sum = packed.clone();
    wrong_sum[packed.len() - 6] ^= 1;
    for (bytes, cause) in [
        (
            &packed[..packed.len() - 20],
            "gzip data is damaged or cut short",
        ),
        (&wrong_sum, "gzip data is damaged"),
        (&dump.as_bytes()[..dump.len() - 5], "line 14 is cut short"),
        (
            dump.replace("4.5", "heavy").as_bytes(),
            "line 3 has no weight",
        ),
        (b"id,text\n", "line 1 does not have five"),
        (b"\xFF\n", "line 1 is not UTF-8"),
        (b"", "no English IsA"),
    ] {
        assert_error(setup.install(bytes), cause);
    }
    assert_error(setup.install_from("no-such-dump.csv"), "no-such-dump.csv");
    assert_error(DataSet::named("wordnet"), "the data sets are: conceptnet");
    assert_eq!(setup.open().subtypes("fly"), ["tsetse"]);
}

#[test]
fn any_damage_to_the_index_is_noticed() {
    let setup = Setup::new();
    setup.install(small_dump()).unwrap();
    let path = setup.store.folder().join("conceptnet/subtypes.index");
    let index = fs::read(&path).unwrap();
    for position in 0..index.len() {
        fs::write(&path, &index[..position]).unwrap();
        assert_error(
            ConceptNet::open(&setup.store),
            "subtypes.index is damaged or cut short",
        );
        let mut changed = index.clone();
        changed[position] ^= 2;
        fs::write(&path, changed).unwrap();
        let is_version = (15..19).contains(&position);
        assert_error(
            ConceptNet::open(&setup.store),
            if is_version {
                "reads format 1"
            } else {
                "damaged"
            },
        );
    }
}

#[test]
fn two_installations_do_not_run_at_once() {
    let setup = Setup::new();
    let dump = setup.home.path().join("first.csv");
    fs::write(&dump, small_dump()).unwrap();
    let mut second = None;
    let mut on_event = |_| second = Some(setup.install(small_dump()));
    setup
        .store
        .install(conceptnet(), dump.to_str(), &setup.hub, &mut on_event)
        .unwrap();
    assert_error(second.unwrap(), "another process");
}

#[test]
fn a_set_of_several_files_is_installed_whole_or_not_at_all() {
    let (setup, congen) = (Setup::new(), DataSet::named("ConGen").unwrap());
    let install = |source: &str| {
        setup
            .store
            .install(congen, Some(source), &setup.hub, &mut |_| {})
    };
    let table = format!("doc_id,text\n{}", "a,Birds fly\n".repeat(20));
    let (url, _) = serve_unreliably(table.clone().into_bytes());
    assert_eq!(install(&url).unwrap(), 2 * table.len() as u64);

    let folder = setup.home.path();
    let source = folder.to_str().unwrap();
    fs::write(folder.join("sentences.csv"), "doc_id,text\nb,Cats purr\n").unwrap();
    assert_error(install(source), "documents.csv is missing");
    for (content, cause) in [
        (
            b"<html>Log in</html>".to_vec(),
            "is not a whole documents.csv: it has no column",
        ),
        (b"Please log in first.".to_vec(), "it has no rows"),
        (gzip(&table)[..30].to_vec(), "cut short"),
    ] {
        fs::write(folder.join("documents.csv"), content).unwrap();
        assert_error(install(source), cause);
    }
    for file in setup.store.files(congen) {
        assert_eq!(fs::read_to_string(file).unwrap(), table);
    }

    setup.store.remove(congen).unwrap();
    assert!(!setup.store.folder().join("congen").exists());
}

#[test]
fn the_published_files_pass_the_checks_of_an_installation() {
    let setup = Setup::new();
    for (name, source) in [
        ("penguins", "exemplars"),
        ("stereotypes", "congen"),
        ("genericskb", "genericskb/GenericsKB-Best.sample.tsv"),
    ] {
        let Some(source) = generica_engine::testing::shared_data(source) else {
            return;
        };
        let set = DataSet::named(name).unwrap();
        let bytes = setup
            .store
            .install(set, source.to_str(), &setup.hub, &mut |_| {})
            .unwrap();
        assert_eq!(setup.store.remove(set).unwrap(), bytes);
        assert!(bytes > 0 && !setup.store.folder().join(name).exists());
    }
}
