//! Penn Treebank tags and Universal Dependencies relations.

use crate::inflect::VerbForm;
use crate::wordnet::Pos;

macro_rules! labels {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`` ", $text, " ``")] $variant,)*
        }

        impl $name {
            /// Every label, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The label as treebanks write it.
            pub fn name(self) -> &'static str {
                [$($text,)*][self as usize]
            }

            /// The label that treebanks write as `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|label| label.name() == name)
            }
        }
    };
}

labels! {
    /// A Penn Treebank part-of-speech tag, with the English Web Treebank's additions.
    Tag {
        Noun = "NN", PluralNoun = "NNS", ProperNoun = "NNP", PluralProperNoun = "NNPS",
        BaseVerb = "VB", PresentVerb = "VBP", ThirdSingularVerb = "VBZ", PastVerb = "VBD",
        Gerund = "VBG", Participle = "VBN", Modal = "MD",
        Adjective = "JJ", Comparative = "JJR", Superlative = "JJS",
        Adverb = "RB", ComparativeAdverb = "RBR", SuperlativeAdverb = "RBS", Particle = "RP",
        Determiner = "DT", Predeterminer = "PDT", Numeral = "CD", Preposition = "IN", To = "TO",
        Conjunction = "CC", Pronoun = "PRP", PossessivePronoun = "PRP$", Possessive = "POS",
        Existential = "EX", WhDeterminer = "WDT", WhPronoun = "WP", WhPossessive = "WP$",
        WhAdverb = "WRB", Interjection = "UH", Foreign = "FW", Symbol = "SYM", ListMarker = "LS",
        Currency = "$", Address = "ADD", Affix = "AFX", WordPart = "GW",
        FullStop = ".", Comma = ",", Colon = ":", Hyphen = "HYPH", OpenBracket = "-LRB-",
        CloseBracket = "-RRB-", OpenQuote = "``", CloseQuote = "''", OtherPunctuation = "NFP",
    }
}

labels! {
    /// A Universal Dependencies relation, with the subtypes that matter for generics.
    Dependency {
        Root = "root", Subject = "nsubj", PassiveSubject = "nsubj:pass", ClausalSubject = "csubj",
        Object = "obj", IndirectObject = "iobj", ClausalComplement = "ccomp",
        OpenComplement = "xcomp", Oblique = "obl", Vocative = "vocative", Expletive = "expl",
        Dislocated = "dislocated", AdverbialClause = "advcl", Adverb = "advmod",
        Discourse = "discourse", Auxiliary = "aux", PassiveAuxiliary = "aux:pass", Copula = "cop",
        Marker = "mark", NounModifier = "nmod", Possessor = "nmod:poss", Apposition = "appos",
        Numeral = "nummod", NounClause = "acl", RelativeClause = "acl:relcl", Adjective = "amod",
        Determiner = "det", Case = "case", Conjunct = "conj", Conjunction = "cc", Fixed = "fixed",
        Flat = "flat", Compound = "compound", Particle = "compound:prt", List = "list",
        Parataxis = "parataxis", Orphan = "orphan", GoesWith = "goeswith",
        Reparandum = "reparandum", Punctuation = "punct", Unspecified = "dep",
    }
}

impl Tag {
    /// The WordNet part of speech of a content word.
    pub fn pos(self) -> Option<Pos> {
        match self {
            Self::Noun | Self::PluralNoun | Self::ProperNoun | Self::PluralProperNoun => {
                Some(Pos::Noun)
            }
            Self::Adjective | Self::Comparative | Self::Superlative => Some(Pos::Adjective),
            Self::Adverb | Self::ComparativeAdverb | Self::SuperlativeAdverb => Some(Pos::Adverb),
            _ => self.verb_form().map(|_| Pos::Verb),
        }
    }

    /// The form of a verb other than a modal.
    pub fn verb_form(self) -> Option<VerbForm> {
        match self {
            Self::BaseVerb | Self::PresentVerb => Some(VerbForm::Base),
            Self::ThirdSingularVerb => Some(VerbForm::ThirdSingular),
            Self::PastVerb => Some(VerbForm::Past),
            Self::Gerund => Some(VerbForm::Gerund),
            Self::Participle => Some(VerbForm::Participle),
            _ => None,
        }
    }

    /// Whether it is a common or proper noun.
    pub fn is_noun(self) -> bool {
        self.pos() == Some(Pos::Noun)
    }

    /// Whether it is a plural noun.
    pub fn is_plural_noun(self) -> bool {
        matches!(self, Self::PluralNoun | Self::PluralProperNoun)
    }

    /// Whether it is an adjective, in any degree.
    pub fn is_adjective(self) -> bool {
        self.pos() == Some(Pos::Adjective)
    }

    /// Whether it is an adverb, in any degree.
    pub fn is_adverb(self) -> bool {
        self.pos() == Some(Pos::Adverb)
    }

    /// Whether it is a verb or a modal.
    pub fn is_verb(self) -> bool {
        self == Self::Modal || self.verb_form().is_some()
    }

    /// Whether it is a verb with tense, or a modal.
    pub fn is_finite(self) -> bool {
        matches!(
            self,
            Self::PresentVerb | Self::ThirdSingularVerb | Self::PastVerb | Self::Modal
        )
    }
}
