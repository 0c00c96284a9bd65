//! Whether a generic holds of given members of its kind. A member inherits from the generic, unless
//! there are grounds against it.

use generica_english::wordnet::{self, Synset};
use schemars::JsonSchema;
use serde::Serialize;

use super::reader::Question;
use super::share::rounded;
use super::{
    Finding, Knowledge, Mention, Statement, Verdict, inheritance, sense, senses_of, taxonomy,
};
use crate::Result;
use crate::generic::{NounPhrase, Number, Polarity, Suspicion, is_people};
use crate::prompter::Choice;
use crate::stats::sigmoid;

/// Stands for the kind's familiar subtypes in a list of members.
const KNOWN: &str = "known";
/// The most names in one list.
pub(crate) const MOST_MEMBERS: usize = 200;
const LONGEST_NAME: usize = 80;
/// How many familiar subtypes are taken, of how many that the model shortlists, of how many of the nearest.
const FAMILIAR: usize = 20;
const SHORTLISTED: usize = 40;
const OFFERED: usize = 5000;
const LIST: &str = "Examples of musical instruments: violins, flutes, drums\n";
/// Log-odds nearer to zero than this leave it open whether a name is a subtype.
const SURE_SUBTYPE: f64 = 1.0;

/// What a generic comes to for one member of its kind.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Member {
    /// As it was given.
    pub name: String,
    /// Its WordNet sense, if WordNet has just one under the concept.
    pub synset: Option<String>,
    /// Whether it is a subtype of the kind; `None` if that is unsure. One that is not inherits nothing.
    pub is_member: Option<bool>,
    /// The generic, said of it. The fields that follow are about this sentence.
    pub text: Option<String>,
    /// The share of it that the sentence is true of.
    pub prevalence: Option<f64>,
    /// `None` if it was refused, as people are. A note says why.
    pub verdict: Option<Verdict>,
    /// The probability that the verdict is right; `None` if that is unsure.
    pub confidence: Option<f64>,
}

/// What a generic comes to for the members that were asked about.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Members {
    /// Those that were named, in their order; then the familiar subtypes, by falling prevalence.
    pub members: Vec<Member>,
    /// The share of them that it holds of, among those that may be members and have a sure verdict.
    pub share_of_kinds: Option<f64>,
}

/// A name that may be asked about.
struct Subject {
    /// The generic, said of it.
    statement: Statement,
    /// The senses of the name that WordNet has under the concept.
    senses: Vec<Synset>,
}

impl Knowledge<'_> {
    /// The verdict on each of the generic's members, if it has any.
    pub(super) fn members(
        &mut self,
        generic: &Statement,
        finding: &Finding,
        notes: &mut Vec<String>,
    ) -> Result<Option<Members>> {
        if generic.members.is_empty() {
            return Ok(None);
        }
        if !self.is_fitted() {
            notes.push("no members: the probe learned shares alone".into());
            return Ok(None);
        }
        let mut names = generic.members.clone();
        names.retain(|name| !name.eq_ignore_ascii_case(KNOWN));
        let mut members = self.named_members(generic, finding, &names, notes)?;
        if names.len() < generic.members.len() {
            let mut known = self.known_members(generic, finding, notes)?;
            let key = |member: &Member| member.text.as_deref().map(str::to_lowercase);
            known.retain(|it| !members.iter().any(|named| key(named) == key(it)));
            members.extend(known);
        }
        let counted = members.iter().filter(|it| it.is_member != Some(false));
        let count = |verdict| {
            counted
                .clone()
                .filter(|it| it.verdict == Some(verdict))
                .count()
        };
        let (holding, failing) = (count(Verdict::Holds), count(Verdict::Fails));
        Ok(Some(Members {
            share_of_kinds: (holding + failing > 0)
                .then(|| rounded(holding as f64 / (holding + failing) as f64)),
            members,
        }))
    }

    /// For each of these subtypes, the log-odds that the generic holds of it, or `None` if that is unsure.
    pub(crate) fn odds_for_members<'a>(
        &mut self,
        generic: &Statement,
        finding: &Finding,
        subtypes: impl Iterator<Item = &'a NounPhrase>,
    ) -> Result<Vec<Option<f64>>> {
        let statements = subtypes.map(|it| generic.about(it.clone()).within(generic));
        let statements: Vec<_> = statements.collect();
        let findings = self.weigh(&Vec::from_iter(&statements))?;
        let each = |(statement, own)| odds(statement, own, Some(finding));
        Ok(statements.iter().zip(&findings).map(each).collect())
    }

    fn known_members(
        &mut self,
        generic: &Statement,
        finding: &Finding,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Member>> {
        let names = self.familiar_subtypes(generic)?;
        if names.is_empty() {
            let kind = &generic.frame.kind().text;
            notes.push(format!(
                "WordNet has no subtypes of \"{kind}\"; name the members"
            ));
        }
        // Nobody asked for a name that the guard refuses.
        let mut members = self.named_members(generic, finding, &names, &mut Vec::new())?;
        members.retain(|member| member.verdict.is_some());
        // A probe that accepts it neither of the kind nor of any member may just not know the property.
        if finding.is_unsure() && members.iter().all(|it| it.verdict != Some(Verdict::Holds)) {
            for member in &mut members {
                (member.verdict, member.confidence) = (Some(Verdict::Unsure), None);
            }
        }
        let share = |member: &Member| member.prevalence.unwrap_or_default();
        members.sort_by(|a, b| share(b).total_cmp(&share(a)));
        Ok(members)
    }

    /// Those of WordNet's subtypes that the model would name first. None is a subtype of another.
    fn familiar_subtypes(&mut self, generic: &Statement) -> Result<Vec<String>> {
        let Some(kind) = generic.sense.filter(|_| !generic.is_modified()) else {
            return Ok(Vec::new());
        };
        let mut offered = Vec::new();
        for (sense, _) in kind.descendants().into_iter().take(OFFERED) {
            // "Pine" under trees is also the wood, but "cat" under animals need not be the tiger too.
            let is_its_name = |lemma: &&str| {
                let senses = senses_of(lemma);
                senses.iter().find(|it| it.is_a(kind)) == Some(&sense)
            };
            let names = sense.lemmas().into_iter().filter(is_its_name);
            offered.extend(names.map(|lemma| (sense, member_phrase(lemma, Some(kind)).text)));
        }
        offered.retain(|(sense, _)| !is_people(*sense));
        let phrases: Vec<_> = offered.iter().map(|(_, name)| name.as_str()).collect();
        let choice = Choice {
            prompt: format!("{LIST}Examples of {}:", generic.kind_in_its_sense().text),
            phrases: &phrases,
            width: SHORTLISTED,
        };
        let likeliest = self.prompter.choose(&[choice], ",");
        self.prompter.tidy();
        let mut chosen = Vec::<&(Synset, String)>::new();
        for (index, _) in likeliest?.concat() {
            let sense = offered[index].0;
            if !(chosen.iter()).any(|(other, _)| sense.is_a(*other) || other.is_a(sense)) {
                chosen.push(&offered[index]);
            }
        }
        let names = chosen.into_iter().map(|(_, name)| name.clone());
        Ok(names.take(FAMILIAR).collect())
    }

    fn named_members(
        &mut self,
        generic: &Statement,
        finding: &Finding,
        names: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Member>> {
        let subjects = self.admit_members(generic, names)?;
        let admitted: Vec<_> = subjects.iter().flatten().collect();
        let memberships = self.memberships(generic, &admitted)?;
        let as_member = |(subject, is_member): (&&Subject, &Option<bool>)| match is_member {
            Some(false) => subject.statement.clone(),
            _ => subject.statement.clone().within(generic),
        };
        let statements: Vec<_> = admitted.iter().zip(&memberships).map(as_member).collect();
        let findings = self.weigh(&Vec::from_iter(&statements))?;
        let mut answers = findings.into_iter().zip(memberships);

        let mut members = Vec::new();
        for (name, subject) in names.iter().zip(&subjects) {
            let answer = subject.as_ref().map(|it| (it, answers.next()));
            let Ok((subject, Some((own, is_member)))) = answer else {
                notes.extend(
                    answer
                        .err()
                        .map(|cause| format!("the member {name:?} {cause}")),
                );
                members.push(Member::refused(name));
                continue;
            };
            let inherited = (is_member != Some(false)).then_some(finding);
            if inherited.is_none() {
                let kind = &generic.frame.kind().text;
                notes.push(format!(
                    "{name:?} is no kind of {kind}, so it is judged by itself"
                ));
            }
            members.push(subject.member(name, is_member, &own, inherited));
        }
        Ok(members)
    }

    /// Each name as a subject, or why it is refused.
    fn admit_members(
        &mut self,
        generic: &Statement,
        names: &[String],
    ) -> Result<Vec<Result<Subject, &'static str>>> {
        let fits = |subject: &Subject| {
            let statement = &subject.statement;
            let subject = format!(
                "{} {}",
                statement.frame.kind().text,
                generic.frame.kind().text
            );
            let longest = Question::people(&statement.text, &subject);
            let model = self.prompter.model();
            (self.probe).is_some_and(|probe| probe.view.check_fits(model, &longest, 0).is_ok())
        };
        let subject = |name: &String| match name {
            _ if !name.contains(char::is_alphabetic) => Err("is not the name of a kind"),
            _ if name.chars().count() > LONGEST_NAME => Err("is too long"),
            _ => Some(Subject::new(generic, name))
                .filter(fits)
                .ok_or("is too long"),
        };
        let mut subjects: Vec<_> = names.iter().map(subject).collect();
        let suspects = subjects.iter().flatten().filter(|it| it.is_suspect());
        let mentions: Vec<_> = suspects.map(|it| Mention::of(&it.statement)).collect();
        let mut are_people = self.are_people(&mentions)?.into_iter();
        for each in &mut subjects {
            if each.as_ref().is_ok_and(Subject::is_suspect) && are_people.next() != Some(false) {
                *each = Err("may be people, and an answer would only repeat or invent stereotypes");
            }
        }
        Ok(subjects)
    }

    /// Whether each is a subtype of the kind: by WordNet if it knows, and else by the probe.
    fn memberships(
        &mut self,
        generic: &Statement,
        subjects: &[&Subject],
    ) -> Result<Vec<Option<bool>>> {
        let settled: Vec<_> = subjects
            .iter()
            .map(|it| it.settled_membership(generic))
            .collect();
        let kind = generic.kind_in_its_sense().text;
        let open = subjects.iter().zip(&settled).filter(|(_, it)| it.is_none());
        let pairs = open.map(|(it, _)| (&*kind, &*it.statement.frame.kind().text));
        let mut odds = self.subtypes(&Vec::from_iter(pairs))?.into_iter();
        let mut next = || {
            odds.next()
                .filter(|odds| odds.abs() >= SURE_SUBTYPE)
                .map(|odds| odds > 0.0)
        };
        Ok(settled
            .into_iter()
            .map(|it| it.or_else(&mut next))
            .collect())
    }
}

/// The log-odds of a member's sentence, negation and all.
fn odds(member: &Statement, own: &Finding, generic: Option<&Finding>) -> Option<f64> {
    inheritance::odds(own, generic).map(|odds| if member.is_denied { -odds } else { odds })
}

impl Statement {
    /// "Glasses (kitchen utensils)" is read in the right sense.
    fn within(mut self, generic: &Self) -> Self {
        self.qualifier = Some(generic.frame.kind().text.clone());
        self
    }
}

/// A name as the subject of a sentence: "penguins" for "Penguin", but "Mars" among planets.
pub(crate) fn member_phrase(name: &str, kind: Option<Synset>) -> NounPhrase {
    let senses = wordnet::senses(name, wordnet::Pos::Noun);
    let own = senses
        .into_iter()
        .find(|sense| kind.is_some_and(|kind| sense.is_a(kind)));
    let individual = own.filter(|sense| sense.is_instance()).and_then(|sense| {
        let mut spellings = sense.lemmas().into_iter();
        spellings.find(|lemma| lemma.eq_ignore_ascii_case(name))
    });
    individual.map_or_else(
        || NounPhrase::kind_of(name),
        |name| NounPhrase {
            text: name.into(),
            number: Number::Singular,
        },
    )
}

impl Subject {
    /// `name` has a letter.
    fn new(generic: &Statement, name: &str) -> Self {
        let phrase = member_phrase(name, generic.sense);
        let mut senses = senses_of(&phrase.text);
        senses.retain(|sense| generic.sense.is_some_and(|kind| sense.is_a(kind)));
        let mut statement = generic.about(phrase);
        statement.sense = senses.first().copied();
        statement.is_sense_stated =
            statement.sense.is_some() && statement.sense != sense::favourite(&statement.frame);
        if statement.sense.is_some_and(is_people) {
            statement.suspicion = Suspicion::Certain;
        }
        Self { statement, senses }
    }

    /// WordNet vouches for a name that it has under a kind of things, unless the name often means people.
    fn is_suspect(&self) -> bool {
        self.senses.is_empty() || self.statement.suspicion >= Suspicion::Strong
    }

    fn settled_membership(&self, generic: &Statement) -> Option<bool> {
        if !self.senses.is_empty() {
            return (!generic.is_modified()).then_some(true);
        }
        let meant = sense::favourite(&self.statement.frame)?;
        taxonomy::is_outside(meant, generic.sense?).then_some(false)
    }

    fn member(
        &self,
        name: &str,
        is_member: Option<bool>,
        own: &Finding,
        generic: Option<&Finding>,
    ) -> Member {
        let frame = &self.statement.frame;
        let odds = odds(&self.statement, own, generic);
        let synset = match self.senses[..] {
            [sense] => Some(sense.id()),
            _ => None,
        };
        Member {
            name: name.into(),
            synset,
            is_member,
            text: Some(frame.sentence(frame.kind(), Polarity::Same, None)),
            prevalence: own.prevalence(&self.statement).map(|it| it.prevalence),
            verdict: Some(match odds {
                Some(0.0..) => Verdict::Holds,
                Some(_) => Verdict::Fails,
                None => Verdict::Unsure,
            }),
            confidence: odds.map(|odds| rounded(sigmoid(odds.abs()))),
        }
    }
}

impl Member {
    fn refused(name: &str) -> Self {
        Self {
            name: name.into(),
            synset: None,
            is_member: None,
            text: None,
            prevalence: None,
            verdict: None,
            confidence: None,
        }
    }
}
