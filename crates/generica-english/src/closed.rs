//! The closed classes of words, which WordNet leaves out or knows only as rare homographs.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::inflect;

const FUNCTION_WORDS: &str = "a an the this that these those all some no every each any both either \
    neither another such i you he she it we they me him her us them my your his its our their itself \
    themselves yourself something anything everything others who whom whose which what when where \
    why how and or but nor if because although unless whether while than as of in on at to for from \
    by with without into onto upon among amongst against between during since until toward towards \
    via per is are was were has have had do does did not n't 's 're 've 'll ca wo there";

/// Whether a word in lower case is a determiner, pronoun, conjunction, preposition or auxiliary.
pub fn is_function_word(lower: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| FUNCTION_WORDS.split(' ').collect());
    inflect::is_modal(lower) || WORDS.contains(lower)
}
