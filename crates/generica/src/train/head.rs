//! Fits a logistic head on a frozen encoder's features.

use generica_engine::{Encoder, Precision, Reading};

use super::{
    ModelFolder, Scores, Settings, Split, TrainError, TrainingEvent, TrainingReport, Trial,
};
use crate::judge::NliLabels;
use crate::judge::head::{Head, identify, nli_features};
use crate::judge::manifest::Method;
use crate::stats::logistic::Regression;

/// Strongest first, so that each fit starts near its answer.
const PENALTIES: [f64; 9] = [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001];
/// Three features among a thousand would be drowned if they were penalised alike.
const NLI_SPREAD: f64 = 5.0;
const ROWS_PER_REPORT: usize = 64;

/// How to fit a head.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HeadOptions {
    /// The layer whose hidden states are averaged; by default, three quarters of the way up.
    pub layer: Option<usize>,
    /// How the encoder multiplies.
    pub precision: Precision,
}

/// Encodes each row once, tries several penalties with and without the NLI outputs as features,
/// and saves the head with the lowest cross-entropy on the development rows.
pub fn fit_head(
    encoder: &dyn Encoder,
    split: &Split,
    options: &HeadOptions,
    destination: &ModelFolder,
    on_progress: &mut dyn FnMut(TrainingEvent),
) -> Result<TrainingReport, TrainError> {
    let layer = options.layer.unwrap_or(encoder.layers() * 3 / 4);
    let identity = identify(encoder, layer)?;
    let nli_labels = NliLabels::of(encoder).filter(|_| split.task().reads_generic());
    let reading = Reading {
        classify: nli_labels.is_some(),
        pool_layer: Some(layer),
        precision: options.precision,
    };
    let sequences = [
        split.train.sequences(encoder)?,
        split.dev.sequences(encoder)?,
    ]
    .concat();
    destination.create()?;
    let mut features = Vec::new();
    for chunk in sequences.chunks(ROWS_PER_REPORT) {
        for encoded in encoder.encode(chunk, reading)? {
            let nli = nli_labels.map(|labels| labels.read(&encoded));
            features.push((encoded.pooled, nli));
        }
        let done = features.len();
        let total = sequences.len();
        on_progress(TrainingEvent::Encoded { done, total });
    }
    let (train, dev) = features.split_at(split.train.rows.len());
    let width = train[0].0.len();
    let labels = split.train.labels();
    let rows: Vec<_> = train
        .iter()
        .map(|(pooled, nli)| {
            let extra = nli.map(nli_features).into_iter().flatten();
            pooled.iter().copied().chain(extra).collect()
        })
        .collect();

    let mut candidates = Vec::new();
    for nli_features in [Some(false), nli_labels.map(|_| true)]
        .into_iter()
        .flatten()
    {
        let mut spreads = vec![1.0; width];
        spreads.extend(
            nli_features
                .then_some([NLI_SPREAD; 3])
                .into_iter()
                .flatten(),
        );
        let mut regression = Regression::new(&rows, &labels, &spreads);
        for penalty in PENALTIES {
            let (mut weights, bias) = regression.fit(penalty);
            let head = Head {
                encoder: identity.clone(),
                layer,
                bias,
                nli_weights: weights.split_off(width).try_into().ok(),
                weights,
            };
            let probabilities = dev
                .iter()
                .filter_map(|(pooled, nli)| head.probability(pooled, *nli));
            let trial = Trial {
                settings: Settings::Head {
                    layer,
                    penalty,
                    nli_features,
                },
                dev: Scores::of(probabilities.zip(split.dev.labels())),
            };
            on_progress(TrainingEvent::Tried(trial));
            candidates.push((trial, head));
        }
    }

    let trials = candidates.iter().map(|(trial, _)| *trial).collect();
    candidates.sort_by(|(a, _), (b, _)| a.dev.log_loss.total_cmp(&b.dev.log_loss));
    let (chosen, head) = candidates.swap_remove(0);
    let report = TrainingReport {
        task: split.task(),
        model: identity.spec(),
        training_rows: labels.len(),
        chosen,
        trials,
    };
    destination.finish(Method::Head(head), &report)?;
    Ok(report)
}
