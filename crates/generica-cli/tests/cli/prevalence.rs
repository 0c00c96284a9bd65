//! prevalence
