//! Every kernel against plain sums of the same bytes, and those against the product of the floats.

use super::kernel::{Product, Sums};
use super::*;
use crate::Precision;
use crate::backend::Backend;
use crate::checkpoint::Checkpoint;
use crate::cpu::Instructions;

/// Lane by lane, at the width of AVX-512, so that its tiling is tested on any CPU.
#[derive(Clone, Copy)]
struct Wide([i32; LANES]);

impl Sums for Wide {
    unsafe fn load(words: *const f32) -> Self {
        // SAFETY: passed on to the caller.
        Self(unsafe { words.cast::<[i32; LANES]>().read() })
    }
    unsafe fn start(halves: Self) -> Self {
        Self((halves.0).map(|both| -i32::from(OFFSET) * (i32::from(both as i16) + (both >> 16))))
    }
    unsafe fn multiply_add(self, inputs: Self, weights: [u8; 4]) -> Self {
        Self(std::array::from_fn(|lane| {
            let pairs = inputs.0[lane].to_le_bytes().into_iter().zip(weights);
            self.0[lane]
                + pairs
                    .map(|(x, weight)| i32::from(x as i8) * i32::from(weight))
                    .sum::<i32>()
        }))
    }
    unsafe fn add_to(self, y: *mut f32, input_units: *const f32, weight_unit: f32) {
        for (lane, sum) in self.0.into_iter().enumerate() {
            // SAFETY: passed on to the caller.
            unsafe {
                *y.add(lane) =
                    (sum as f32 * *input_units.add(lane)).mul_add(weight_unit, *y.add(lane))
            }
        }
    }
}

fn kernels() -> Vec<(Instructions, Kernel)> {
    // SAFETY: `Wide` needs no instructions.
    let wide = Kernel(|product: Product<'_, '_>| unsafe { product.run::<Wide, 3, 1, 1>() });
    let own = Instructions::available()
        .into_iter()
        .filter_map(|it| Some((it, Kernel::of(it)?)));
    own.chain([(Instructions::Portable, wide)]).collect()
}

fn matrix(cpu: &Cpu, values: &[f32], columns: usize) -> Weights {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("w.safetensors");
    let shape = vec![values.len() / columns, columns];
    let view = safetensors::tensor::TensorView::new(
        safetensors::Dtype::F32,
        shape.clone(),
        bytemuck::cast_slice(values),
    );
    safetensors::serialize_to_file([("w", view.unwrap())], None, &path).unwrap();
    let stored = Checkpoint::open(&[path], "").unwrap().tensor("w", &shape);
    cpu.matrix("w", stored.unwrap()).unwrap()
}

/// With no offset, and no sum that could overflow.
fn naive(rounded: &Rounded<'_>, row: usize, output: usize, bias: f32) -> f32 {
    let inputs: &[InputGroup] = bytemuck::cast_slice(rounded.inputs.lanes());
    let inputs = &inputs[row / LANES * rounded.groups..][..rounded.groups];
    let weights = &rounded.weights[output / PANEL_ROWS * rounded.groups..];
    let (lane, place) = (row % LANES, output % PANEL_ROWS);
    inputs.iter().zip(weights).fold(bias, |total, (x, weight)| {
        let x_bytes = x.steps.iter().flat_map(|step| step.0[lane].to_le_bytes());
        let pairs = x_bytes.zip(weight.steps.iter().flat_map(|step| step[place]));
        let sum: i64 = pairs
            .map(|(x, weight)| i64::from(x as i8) * (i64::from(weight) - i64::from(OFFSET)))
            .sum();
        (sum as f32 * x.units.0[lane]).mul_add(weight.units[place], total)
    })
}

/// Checks `x · weightᵀ + bias` on every kernel. Its error is at most `tolerance` times the two lengths.
fn check(x: &[f32], weight: &[f32], inputs: usize, tolerance: f32) {
    let outputs = weight.len() / inputs;
    let bias: Vec<_> = (0..outputs).map(|output| output as f32 / 64.0).collect();
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    for (instructions, kernel) in kernels() {
        let cpu = Cpu::new(instructions);
        let weights = matrix(&cpu, weight, inputs);
        let rounded =
            Rounded::new(kernel, &cpu, &cpu.tensor(x, inputs).unwrap(), &weights).unwrap();
        let mut y = Tiles::scratch(x.len() / inputs, outputs);
        let mut blocks: Vec<_> = y.lanes_mut().chunks_mut(outputs).collect();
        rounded.multiply(Some(&bias), 0, 0..outputs, &mut blocks);
        for (row, x) in x.chunks(inputs).enumerate() {
            for (output, (found, weight)) in y.row(row).zip(weight.chunks(inputs)).enumerate() {
                assert_eq!(
                    found,
                    naive(&rounded, row, output, bias[output]),
                    "{}",
                    instructions.name()
                );
                let error = found - bias[output] - dot(x, weight);
                assert!(error.abs() <= 1e-6 + tolerance * (dot(x, x) * dot(weight, weight)).sqrt());
            }
        }
    }
}

#[test]
fn products_of_any_shape_match_the_naive_twin() {
    let mut random = fastrand::Rng::with_seed(8);
    for (rows, outputs, inputs) in [
        (1, 9, 4501),
        (70, 25, 2050),
        (215, 7, 1700),
        (17, 80, 3),
        (48, 6, 128),
    ] {
        let mut values = |count| (0..count).map(|_| random.f32() - 0.5).collect::<Vec<_>>();
        check(
            &values(rows * inputs),
            &values(outputs * inputs),
            inputs,
            0.1 / (inputs as f32).sqrt(),
        );
    }
}

#[test]
fn sums_do_not_overflow_when_a_token_and_a_row_point_the_same_way() {
    let mut random = fastrand::Rng::with_seed(9);
    let mut rows = vec![0.0; GROUP];
    for filled in 1..=GROUP {
        // Equal values all round the same way.
        for size in [1.0, -1.0] {
            rows.extend((0..GROUP).map(|at| if at < filled { size } else { 0.0 }));
        }
        rows.extend((0..GROUP).map(|_| (random.f32() - 0.5).powi(filled as i32 % 8)));
    }
    check(&rows, &rows, GROUP, 0.08);
}

#[test]
fn a_number_that_is_not_finite_reaches_the_result() {
    for (instructions, _) in kernels() {
        let cpu = Cpu::new(instructions).with(Precision::Int8);
        for odd in [f32::NAN, f32::INFINITY] {
            let (plain, spoiled) = ([1.0; 4], [1.0, 1.0, odd, 1.0]);
            for (x, weight) in [(plain, spoiled), (spoiled, plain)] {
                let y = cpu.linear(&cpu.tensor(&x, 4).unwrap(), &matrix(&cpu, &weight, 4), None);
                assert!(!cpu.values(&y.unwrap()).unwrap()[0].is_finite());
            }
        }
    }
}

#[test]
fn a_huge_feature_that_meets_tiny_weights_drowns_no_others() {
    let mut random = fastrand::Rng::with_seed(10);
    let mut values = |first: f32| -> Vec<_> {
        (0..32 * GROUP)
            .map(|at| (random.f32() - 0.5) * if at % GROUP == 0 { first } else { 1.0 })
            .collect()
    };
    let (usual, x, weight) = (values(1000.0), values(1000.0), values(0.001));
    let cpu = Cpu::new(Instructions::available()[0]);
    let weights = matrix(&cpu, &weight, GROUP);
    let product = |cpu: &Cpu, x| cpu.values(&cpu.linear(&cpu.tensor(x, GROUP)?, &weights, None)?);
    let rough = cpu.with(Precision::Int8);
    rough
        .calibrate(|exact| product(&exact, &usual).map(drop))
        .unwrap();
    for (rough, exact) in product(&rough, &x)
        .unwrap()
        .into_iter()
        .zip(product(&cpu, &x).unwrap())
    {
        assert!((rough - exact).abs() < 0.5, "{rough} is not {exact}");
    }
}
