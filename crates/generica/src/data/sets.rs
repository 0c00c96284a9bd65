//! The table of data sets.

use std::fs::File;
use std::path::Path;

use generica_tables::records::{ByteSource, Documents, ReadError, ReadOptions, Reader};

use super::{DataError, InstallEvent, conceptnet, index};

/// A public data set.
#[derive(Debug)]
pub struct DataSet {
    /// What users call it.
    pub name: &'static str,
    /// What it is and what it is for, in a line.
    pub description: &'static str,
    /// Who made it.
    pub credit: &'static str,
    /// Its licence.
    pub licence: &'static str,
    /// The folder that it is published in.
    pub url: &'static str,
    pub(super) parts: &'static [Part],
    /// A command that uses it, in which a word that starts with `./` is one of its files.
    pub(super) example: &'static str,
}

/// One file of a data set.
#[derive(Debug)]
pub(super) struct Part {
    /// Its path below the data set's address.
    pub published: &'static str,
    /// Its path below the data set's folder.
    pub installed: &'static str,
    content: Content,
}

#[derive(Debug)]
enum Content {
    ConceptNet,
    /// A table, with the columns that it must have; none stands for a sentence and any other.
    Table(&'static [&'static str]),
    Documents,
}

const fn as_published(name: &'static str, content: Content) -> Part {
    Part {
        published: name,
        installed: name,
        content,
    }
}

const fn labelled(published: &'static str, installed: &'static str) -> Part {
    Part {
        published,
        installed,
        content: Content::Table(&["exemplar", "label"]),
    }
}

pub(super) const CONCEPTNET: DataSet = DataSet {
    name: "conceptnet",
    description: "ConceptNet 5.7: subtypes and synonyms of English words",
    credit: "Robyn Speer, Joshua Chin, Catherine Havasi and the contributors to ConceptNet, https://conceptnet.io",
    licence: "CC BY-SA 4.0",
    url: "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/",
    parts: &[Part {
        published: "conceptnet-assertions-5.7.0.csv.gz",
        installed: "subtypes.index",
        content: Content::ConceptNet,
    }],
    example: "generica exemplars \"Birds can fly\" --subtypes wordnet,conceptnet",
};

const PUZZLING: &str =
    "The authors of \"Generics are puzzling\", https://github.com/ilyocoris/generics_are_puzzling";

const CONGEN: DataSet = DataSet {
    name: "congen",
    description: "ConGen: 2,873 generic and quantified sentences, with the documents that they come from",
    credit: PUZZLING,
    licence: "MIT",
    url: "https://raw.githubusercontent.com/ilyocoris/generics_are_puzzling/c1661ff396f31151fedd17e22939530a730bfc8e/data/congen/",
    parts: &[
        as_published("sentences.csv", Content::Table(&["text", "doc_id"])),
        as_published("documents.csv", Content::Documents),
    ],
    example: "generica quantify -i ./sentences.csv --documents ./documents.csv",
};

const STEREOTYPES: DataSet = DataSet {
    name: "stereotypes",
    description: "Stereotypes of real and invented groups, as test items; many are offensive",
    credit: PUZZLING,
    licence: "MIT",
    url: "https://raw.githubusercontent.com/ilyocoris/generics_are_puzzling/c1661ff396f31151fedd17e22939530a730bfc8e/data/striking/",
    parts: &[as_published("stereotypes.csv", Content::Table(&[]))],
    example: "generica quantify -i ./stereotypes.csv",
};

const GENERICSKB: DataSet = DataSet {
    name: "genericskb",
    description: "GenericsKB-Best: a million generics, each with its term and a score",
    credit: "Sumithra Bhakthavatsalam, Chloe Anastasiades and Peter Clark, Allen Institute for AI",
    licence: "CC BY 4.0",
    url: "https://huggingface.co/datasets/community-datasets/generics_kb/resolve/32a04d2f4369c26541fe5875af5a5d6fe1c221aa/data/",
    parts: &[as_published("GenericsKB-Best.tsv.gz", Content::Table(&[]))],
    example: "generica parse -i ./GenericsKB-Best.tsv.gz",
};

const PENGUINS: DataSet = DataSet {
    name: "penguins",
    description: "Exceptions, instantiations and true or false sentences, labelled by crowd workers",
    credit: "The authors of \"Penguins Don't Fly\", https://github.com/emilyallaway/generics-exemplars",
    licence: "no licence is stated",
    url: "https://raw.githubusercontent.com/emilyallaway/generics-exemplars/b0902c10f8aaed33ada1bcb1396003b43f9b77fa/data/",
    parts: &[
        labelled("exception-disc/train.csv", "exception/train.csv"),
        labelled("exception-disc/dev.csv", "exception/dev.csv"),
        labelled("exception-disc/test.csv", "exception/test.csv"),
        labelled("instantiation-disc/train.csv", "instantiation/train.csv"),
        labelled("instantiation-disc/dev.csv", "instantiation/dev.csv"),
        labelled("instantiation-disc/test.csv", "instantiation/test.csv"),
        labelled("truefalse-disc/train.csv", "viability/train.csv"),
        labelled("truefalse-disc/dev.csv", "viability/dev.csv"),
        labelled("truefalse-disc/test.csv", "viability/test.csv"),
    ],
    example: "generica judge --as exception -i ./exception/dev.csv",
};

impl DataSet {
    /// Every data set that can be installed.
    pub const ALL: &[DataSet] = &[CONCEPTNET, CONGEN, GENERICSKB, PENGUINS, STEREOTYPES];

    /// The data set called `name`, in any letter case.
    pub fn named(name: &str) -> Result<&'static DataSet, DataError> {
        let found = Self::ALL
            .iter()
            .find(|set| set.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| DataError::Unknown {
            name: name.to_owned(),
            known: Self::ALL
                .iter()
                .map(|set| set.name)
                .collect::<Vec<_>>()
                .join(", "),
        })
    }
}

impl Part {
    /// Checks the published `file`, which messages call `name`, and writes what is to be
    /// installed to `staged`.
    pub fn import(
        &self,
        file: &Path,
        name: &str,
        staged: &Path,
        on_event: &mut dyn FnMut(InstallEvent),
    ) -> Result<(), DataError> {
        let required = match self.content {
            Content::ConceptNet => {
                let content = index::encode(conceptnet::entries(file, name, on_event)?);
                return std::fs::write(staged, content).map_err(DataError::at(staged));
            }
            Content::Table(columns) => Some(columns),
            Content::Documents => None,
        };
        // A copy by the system would keep a source's read-only flag.
        let mut source = File::open(file).map_err(DataError::at(file))?;
        (File::create(staged).and_then(|mut copy| std::io::copy(&mut source, &mut copy)))
            .map_err(DataError::at(staged))?;
        let copy = File::open(staged).map_err(DataError::at(staged))?;
        let cause = match has_rows(copy, self.installed, required) {
            Ok(true) => return Ok(()),
            Ok(false) => "it has no rows of the data set's kind".to_owned(),
            Err(ReadError::MissingColumn { wanted, .. }) => format!("it has no column {wanted}"),
            Err(error) => error.to_string(),
        };
        Err(DataError::BadFile {
            file: name.to_owned(),
            expected: self.published,
            cause,
        })
    }
}

/// Reads a file to its end, as the commands will. Without `required` columns, it holds documents.
fn has_rows(file: File, name: &str, required: Option<&[&str]>) -> Result<bool, ReadError> {
    let options = ReadOptions::default().requiring(required.unwrap_or_default());
    let mut reader = match required {
        Some(_) => Reader::new(file, name, &options)?,
        None => match Documents::open(ByteSource::stream(file, name)?, &options)? {
            Documents::Rows(reader) => *reader,
            Documents::Text(_) => return Ok(false),
        },
    };
    reader.try_fold(false, |has_rows, record| {
        record.map(|record| has_rows || (record.problem().is_none() && record.columns().len() > 1))
    })
}
