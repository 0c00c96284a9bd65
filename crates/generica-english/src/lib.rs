//! Embedded English: sentences, tags, dependencies, inflection and WordNet.
