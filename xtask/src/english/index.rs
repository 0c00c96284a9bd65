//! Builds the WordNet index and glosses from the database files.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use generica_english::rebuild::{Index, WORDNET_VERSION, pack};
use generica_english::wordnet::Pos;

use super::countability::Classifier;
use super::database::Database;
use super::morphology::Morphology;
use super::{WordnetSource, write_asset};

pub fn build_wordnet(options: &WordnetSource) -> Result<()> {
    let database = Database::read(&options.source)?;
    let synsets = &database.synsets;
    let words: Vec<&str> = database.senses.keys().map(String::as_str).collect();
    let members = synsets
        .iter()
        .flat_map(|synset| &synset.members)
        .map(|m| m.0.as_str());
    let spellings: BTreeSet<&str> = members.filter(|m| m.contains(char::is_uppercase)).collect();
    let ids: HashMap<&str, u32> = words.iter().chain(&spellings).copied().zip(0..).collect();

    let mut antonyms = Vec::new();
    for (synset, number) in synsets.iter().zip(0..) {
        for pointer in synset
            .pointers
            .iter()
            .filter(|pointer| pointer.symbol == "!")
        {
            let word = synset.members[pointer.words.0 - 1].0.to_lowercase();
            let opposite = &synsets[database.number(pointer) as usize].members[pointer.words.1 - 1];
            antonyms.push((number, ids[word.as_str()], ids[opposite.0.as_str()]));
        }
    }
    antonyms.sort_unstable();

    let morphology = Morphology::new(&database);
    let plurals = morphology.irregular_plurals();
    let verbs = morphology.irregular_verbs();
    let irregular_plurals = plurals
        .iter()
        .filter(|(singular, plural)| singular != plural)
        .map(|(_, plural)| plural.as_str());
    let classifier = Classifier {
        morphology: &morphology,
        irregular_plurals: irregular_plurals.collect(),
    };
    let listed = database
        .exceptions
        .iter()
        .map(|e| (e.0.as_str(), e.1, e.2.as_str()));
    let learned = plurals
        .iter()
        .map(|(singular, plural)| (plural.as_str(), Pos::Noun, *singular));
    let exceptions: BTreeSet<_> = listed.chain(learned).collect();
    let index = Index {
        senses: database
            .senses
            .values()
            .map(|senses| senses.iter().copied())
            .collect(),
        countability: words.iter().map(|word| classifier.classify(word)).collect(),
        files: synsets.iter().map(|synset| synset.file).collect(),
        instances: synsets
            .iter()
            .map(|s| !database.targets(s, &["@i"]).is_empty())
            .collect(),
        members: synsets
            .iter()
            .map(|s| s.members.iter().map(|m| ids[m.0.as_str()]))
            .collect(),
        hypernyms: synsets
            .iter()
            .map(|s| database.targets(s, &["@", "@i"]))
            .collect(),
        hyponyms: synsets
            .iter()
            .map(|s| database.targets(s, &["~", "~i"]))
            .collect(),
        antonyms,
        exceptions: exceptions.into_iter().collect(),
        plurals: plurals
            .iter()
            .map(|(singular, plural)| (*singular, plural.as_str()))
            .collect(),
        verbs: verbs
            .iter()
            .map(|forms| forms.each_ref().map(String::as_str))
            .collect(),
        spellings: spellings.into_iter().collect(),
        words,
    };
    write_asset("wordnet", &pack(WORDNET_VERSION, &index))?;
    let glosses: Vec<&str> = synsets.iter().map(|synset| synset.definition()).collect();
    write_asset("glosses", &pack(WORDNET_VERSION, &glosses))
}
