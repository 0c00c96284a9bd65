//! The real binary, on tiny models with random weights.

mod complete;
mod cut_short;
mod desk;
mod discriminators;
mod exemplars;
mod export;
mod fed_back;
mod files;
mod foreign_labels;
mod interviews;
mod labels;
mod manual;
mod mine;
mod models;
mod prevalence;
mod remote;
mod resume;
mod rows;
mod serve;
mod speed;
mod stored;
mod study;
