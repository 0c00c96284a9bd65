//! Runs the trials of a fine-tuning, from the start or from a checkpoint.

use std::fs;

use generica_engine::hub::ModelFiles;
use generica_engine::{FineTuner, RobertaEncoder, Runtime, Token};
use serde::{Deserialize, Serialize};

use super::FineTuneOptions;
use super::schedule::Schedule;
use crate::judge::Task;
use crate::judge::manifest::{self, ACCEPTED, LABELS, Method};
use crate::train::destination::{BEST, MODEL_FILES};
use crate::train::{
    Existing, ModelFolder, Scores, Split, TrainError, TrainingEvent, TrainingReport, Trial,
};

const CHECKPOINT_VERSION: u64 = 1;
const MOST_UNSAVED_STEPS: usize = 100;

/// What a checkpoint records beside the weights and the optimiser's moments.
#[derive(Serialize, Deserialize)]
struct State {
    version: u64,
    task: Task,
    model: String,
    /// A CRC of the tokens and labels.
    data: u32,
    schedules: Vec<Schedule>,
    /// The finished trials; `None` for one that diverged.
    trials: Vec<Option<Trial>>,
    /// Steps taken in the next trial.
    step: usize,
}

pub(super) struct Training<'a> {
    files: &'a ModelFiles,
    runtime: &'a Runtime,
    split: &'a Split,
    options: &'a FineTuneOptions,
    destination: &'a ModelFolder,
    /// The training rows, then the development rows.
    sequences: Vec<Vec<Token>>,
    state: State,
}

impl<'a> Training<'a> {
    pub fn new(
        files: &'a ModelFiles,
        runtime: &'a Runtime,
        split: &'a Split,
        options: &'a FineTuneOptions,
        destination: &'a ModelFolder,
    ) -> Result<Self, TrainError> {
        let source = files.config.parent().unwrap_or(&files.config);
        if same_file::is_same_file(source, &destination.folder).unwrap_or(false) {
            return Err(TrainError::BadOption(format!(
                "{} is the model that training starts from; write to another folder",
                files.name
            )));
        }
        let encoder = RobertaEncoder::load(files, runtime)?;
        let sequences = [
            split.train.sequences(&encoder)?,
            split.dev.sequences(&encoder)?,
        ]
        .concat();
        let mut data = flate2::Crc::new();
        for (sequence, label) in sequences
            .iter()
            .zip([split.train.labels(), split.dev.labels()].concat())
        {
            sequence
                .iter()
                .for_each(|token| data.update(&token.to_le_bytes()));
            data.update(&[u8::from(label)]);
        }
        let mut state = State {
            version: CHECKPOINT_VERSION,
            task: split.task(),
            model: crate::identity::spec(&files.name, files.revision.as_deref()),
            data: data.sum(),
            schedules: Schedule::all(split.task(), split.train.rows.len(), options)?,
            trials: Vec::new(),
            step: 0,
        };
        destination.create()?;
        if destination.existing == Existing::Resume && destination.checkpoint().exists() {
            let note = FineTuner::checkpoint_note(&destination.checkpoint())?;
            state = state
                .resumed(&note)
                .map_err(|cause| TrainError::CannotResume {
                    folder: destination.folder.clone(),
                    cause: format!(
                        "{cause}; repeat the original command, or start afresh with --force"
                    ),
                })?;
        } else {
            destination.remove(manifest::CHECKPOINT)?;
        }
        Ok(Self {
            files,
            runtime,
            split,
            options,
            destination,
            sequences,
            state,
        })
    }

    pub fn finish(
        mut self,
        on_progress: &mut dyn FnMut(TrainingEvent),
    ) -> Result<TrainingReport, TrainError> {
        let mut config = String::new();
        while let Some(&schedule) = self.state.schedules.get(self.state.trials.len()) {
            let mut tuner = FineTuner::new(
                self.files,
                self.runtime,
                &LABELS,
                &self.sequences,
                self.options.seed,
            )?;
            if self.state.step > 0 {
                tuner.restore(&self.destination.checkpoint())?;
            } else if !self.state.trials.is_empty() {
                self.save(&tuner, on_progress)?;
            }
            let trial = self.run_trial(&mut tuner, &schedule, on_progress)?;
            self.state.trials.push(trial);
            self.state.step = 0;
            if let Some(trial) = trial {
                if self.state.best() == Some(trial) {
                    self.destination
                        .write(BEST, |path| tuner.save_weights(path))?;
                }
                on_progress(TrainingEvent::Tried(trial));
            }
            config = tuner.config();
        }
        self.publish(&config)
    }

    /// `None` if the loss stops being a number.
    fn run_trial(
        &mut self,
        tuner: &mut FineTuner,
        schedule: &Schedule,
        on_progress: &mut dyn FnMut(TrainingEvent),
    ) -> Result<Option<Trial>, TrainError> {
        let steps = |schedules: &[Schedule]| {
            schedules
                .iter()
                .map(Schedule::steps)
                .fold(0, usize::saturating_add)
        };
        let earlier = steps(&self.state.schedules[..self.state.trials.len()]);
        let total = steps(&self.state.schedules);
        let usual_interval = schedule.steps_per_epoch().min(MOST_UNSAVED_STEPS);
        let interval = self
            .options
            .checkpoint_steps
            .map_or(usual_interval, usize::from);
        let labels = self.split.train.labels();
        for step in self.state.step..schedule.steps() {
            let (rows, seed) = schedule.batch(step);
            let sequences: Vec<_> = rows
                .iter()
                .map(|&row| self.sequences[row].clone())
                .collect();
            let classes: Vec<_> = rows.iter().map(|&row| usize::from(labels[row])).collect();
            let loss = tuner.step(&sequences, &classes, schedule.learning_rate(step), seed)?;
            if !loss.is_finite() {
                return Ok(None);
            }
            self.state.step = step + 1;
            let done = earlier + self.state.step;
            on_progress(TrainingEvent::Stepped { done, total, loss });
            if self.state.step.is_multiple_of(interval) && self.state.step < schedule.steps() {
                self.save(tuner, on_progress)?;
            }
        }
        let dev = tuner.probabilities(&self.sequences[labels.len()..])?;
        let dev = dev.iter().map(|classes| classes[ACCEPTED]);
        Ok(dev.clone().all(f32::is_finite).then(|| Trial {
            settings: schedule.settings(),
            dev: Scores::of(dev.zip(self.split.dev.labels())),
        }))
    }

    fn save(
        &self,
        tuner: &FineTuner,
        on_progress: &mut dyn FnMut(TrainingEvent),
    ) -> Result<(), TrainError> {
        let note = serde_json::json!(self.state).to_string();
        self.destination.write(manifest::CHECKPOINT, |path| {
            tuner.save_checkpoint(path, &note)
        })?;
        on_progress(TrainingEvent::Saved);
        Ok(())
    }

    fn publish(self, config: &str) -> Result<TrainingReport, TrainError> {
        let report = TrainingReport {
            task: self.state.task,
            training_rows: self.split.train.rows.len(),
            chosen: self.state.best().ok_or(TrainError::Diverged)?,
            trials: self.state.trials.into_iter().flatten().collect(),
            model: self.state.model,
        };
        let (destination, [weights, config_file, tokenizer]) = (self.destination, MODEL_FILES);
        // An earlier model's manifest must not vouch for a half-replaced folder.
        destination.remove(manifest::FILE)?;
        // Copied and not moved, since the checkpoint still refers to it.
        destination.write(weights, |path| {
            fs::copy(destination.folder.join(BEST), path).map(drop)
        })?;
        destination.write(config_file, |path| fs::write(path, config))?;
        destination.write(tokenizer, |path| {
            fs::write(path, fs::read(&self.files.tokenizer)?)
        })?;
        destination.finish(Method::FineTune, &report)?;
        Ok(report)
    }
}

impl State {
    /// The state in `note`, if that belongs to the same run as this fresh one.
    fn resumed(&self, note: &str) -> Result<Self, String> {
        let saved = serde_json::from_str::<Self>(note).ok().filter(|saved| {
            saved.version == CHECKPOINT_VERSION && saved.trials.len() < saved.schedules.len()
        });
        let saved = saved.ok_or_else(|| {
            format!("its checkpoint is not in format version {CHECKPOINT_VERSION}")
        })?;
        let difference = if saved.task != self.task {
            format!("for the task {}", saved.task)
        } else if saved.model != self.model {
            format!("from the model {}", saved.model)
        } else if saved.data != self.data {
            "with other rows, or another split of them".to_owned()
        } else if saved.schedules != self.schedules {
            "with another seed, batch size, learning rate, number of epochs or grid".to_owned()
        } else {
            return Ok(saved);
        };
        Err(format!("it was started {difference}"))
    }

    /// The most accurate trial; of equals, the one with the lowest loss, and then the first.
    fn best(&self) -> Option<Trial> {
        let worse = |a: &Trial, b: &Trial| {
            let by_accuracy = b.dev.accuracy.total_cmp(&a.dev.accuracy);
            by_accuracy.then(a.dev.log_loss.total_cmp(&b.dev.log_loss))
        };
        self.trials.iter().flatten().copied().min_by(worse)
    }
}
