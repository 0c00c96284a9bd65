//! The data sets that `generica data` downloads need no flag.

use generica_engine::testing::shared_data;
use generica_tables::records::{ReadOptions, Reader};

#[test]
fn published_data_sets_are_read_as_they_are() {
    let pair = ["exemplar", "generic", "label"];
    for (file, required, count) in [
        ("congen/sentences.csv", &[][..], 2873),
        ("genericskb/GenericsKB-50k-3col.tsv.gz", &[], 50_000),
        ("genericskb/GenericsKB-Best.sample.tsv", &[], 4),
        ("genericskb/GenericsKB-SimpleWiki.sample.jsonl", &[], 5),
        ("exemplars/exception/dev.csv", &pair, 107),
        ("exemplars/viability/dev.csv", &["exemplar", "label"], 849),
        ("exemplars/rated-exceptions.csv", &pair, 1246),
    ] {
        let Some(path) = shared_data(file) else {
            return;
        };
        let records = Reader::open(&path, &ReadOptions::default().requiring(required))
            .unwrap()
            .map(Result::unwrap);
        let usable =
            records.filter(|record| record.problem().is_none() && record.text().contains(' '));
        assert_eq!(usable.count(), count, "{file}");
    }
}
