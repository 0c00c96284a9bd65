//! Tests on small real models, which are downloaded on first use.

mod discriminators;
mod prevalence;
mod review;
mod surprisals;

use generica_engine::testing::shared_data;
