//! Subtypes and synonyms from ConceptNet: the edges that "Penguins Don't Fly" uses, and MannerOf.

use std::collections::HashSet;
use std::path::Path;
use std::{fmt, fs, io};

use super::dump::{self, Node};
use super::index::Index;
use super::sets::CONCEPTNET;
use super::{DataError, DataStore, InstallEvent};

/// Bounds the memory of an import, with ample room for the official dump.
const MAX_ENTRY_BYTES: usize = 256 << 20;

/// How a term stands to the one that was looked up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum LinkKind {
    /// `IsA`: a penguin is a bird.
    Subtype,
    /// `InstanceOf`: the Nile is a river.
    Instance,
    /// `MannerOf`: to soar is to fly in some way.
    Manner,
    /// `Synonym`, in either direction.
    Synonym,
}

/// Each kind's relation in the dump, and its letter in the index.
const RELATIONS: [(&str, &str, LinkKind); 4] = [
    ("IsA", "a", LinkKind::Subtype),
    ("InstanceOf", "i", LinkKind::Instance),
    ("MannerOf", "m", LinkKind::Manner),
    ("Synonym", "s", LinkKind::Synonym),
];

/// The part of speech that a term is looked up as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum WordClass {
    /// "fly", the insect.
    Noun,
    /// "fly", as birds do.
    Verb,
    /// "black".
    Adjective,
}

impl WordClass {
    /// An edge without a tag suits every class.
    fn suits(self, tag: &str) -> bool {
        matches!(
            (self, tag),
            (_, "") | (Self::Noun, "n") | (Self::Verb, "v") | (Self::Adjective, "a" | "s")
        )
    }
}

/// A term that is narrower than the one looked up, or means the same.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// In lower case, with spaces between its words.
    pub term: String,
    /// How it is related.
    pub kind: LinkKind,
    /// ConceptNet's weight: about 1 for each ordinary source that asserts the edge.
    pub weight: f32,
}

/// The installed index of ConceptNet.
pub struct ConceptNet {
    index: Index,
}

impl ConceptNet {
    /// Opens the index in the usual data folder; `None` if it is not installed.
    pub fn open_installed() -> Result<Option<Self>, DataError> {
        match DataStore::from_env() {
            Err(DataError::NoFolder) => Ok(None),
            store => Self::open(&store?),
        }
    }

    /// Opens the index in `store`; `None` if it is not installed.
    pub fn open(store: &DataStore) -> Result<Option<Self>, DataError> {
        let path = store.file(&CONCEPTNET, &CONCEPTNET.parts[0]);
        let file = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(DataError::at(&path))?,
        };
        let index = Index::decode(file).map_err(|cause| DataError::BadIndex { path, cause })?;
        Ok(Some(Self { index }))
    }

    /// The paper's subtypes of a singular noun: its kinds and instances by weight, then its
    /// synonyms. [`links`](Self::links) tells them apart.
    pub fn subtypes(&self, term: &str) -> Vec<String> {
        let links = self.links(term, WordClass::Noun);
        links.into_iter().map(|link| link.term).collect()
    }

    /// The narrower terms by weight, then the synonyms by weight; each term once.
    ///
    /// `term` is a dictionary form, in any letter case. Its senses are not told apart.
    pub fn links(&self, term: &str, class: WordClass) -> Vec<Link> {
        let link = |value: &String| {
            let mut fields = value.split('\t');
            let [term, letter, tag, weight] = [(); 4].map(|()| fields.next().unwrap_or_default());
            let &(.., kind) = RELATIONS.iter().find(|relation| relation.1 == letter)?;
            let term = term.to_owned();
            let weight = weight.parse().ok()?;
            class.suits(tag).then_some(Link { term, kind, weight })
        };
        let mut links: Vec<_> = self
            .index
            .values(&key(term))
            .iter()
            .filter_map(link)
            .collect();
        // Stable, so that equal weights stay in the index's alphabetical order.
        links.sort_by(|a, b| {
            let is_synonym = |link: &Link| link.kind == LinkKind::Synonym;
            is_synonym(a)
                .cmp(&is_synonym(b))
                .then(b.weight.total_cmp(&a.weight))
        });
        let mut seen = HashSet::new();
        links.retain(|link| seen.insert(link.term.clone()));
        links
    }
}

impl fmt::Debug for ConceptNet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConceptNet").finish_non_exhaustive()
    }
}

/// ConceptNet spells "X-ray tube" as `x_ray_tube`.
fn key(term: &str) -> String {
    let words = term.split(|c: char| c.is_whitespace() || matches!(c, '_' | '-'));
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// The lines of the index: the broader term's key, then the other term, the relation's letter,
/// the part of speech and the weight.
pub(super) fn entries(
    dump: &Path,
    name: &str,
    on_event: &mut dyn FnMut(InstallEvent),
) -> Result<Vec<String>, DataError> {
    let mut entries = Vec::new();
    let mut bytes = 0;
    dump::read(dump, name, on_event, |edge| {
        let Some(&(_, letter, kind)) = RELATIONS
            .iter()
            .find(|relation| relation.0 == edge.relation)
        else {
            return Ok(());
        };
        let weight = edge.weight()?;
        let mut add = |broad: Node, narrow: Node| {
            let implied = match kind {
                LinkKind::Manner => "v",
                LinkKind::Subtype | LinkKind::Instance => "n",
                LinkKind::Synonym => "",
            };
            let tag = broad.tag.or(narrow.tag).unwrap_or(implied);
            let broad = key(broad.term);
            let term = narrow.term.replace('_', " ");
            if weight > 0.0 && !broad.is_empty() && !term.is_empty() && broad != key(&term) {
                let entry = format!("{broad}\t{term}\t{letter}\t{tag}\t{weight}");
                bytes += entry.capacity() + size_of::<String>();
                entries.push(entry);
            }
        };
        add(edge.end, edge.start);
        if kind == LinkKind::Synonym {
            add(edge.start, edge.end);
        }
        if bytes > MAX_ENTRY_BYTES {
            Err(format!(
                "takes its English subtypes over the limit of {} MiB",
                MAX_ENTRY_BYTES >> 20
            ))
        } else {
            Ok(())
        }
    })?;
    if entries.is_empty() {
        return Err(DataError::BadDump {
            file: name.to_owned(),
            cause: "it has no English IsA, InstanceOf, MannerOf or Synonym edge".to_owned(),
        });
    }
    Ok(entries)
}
