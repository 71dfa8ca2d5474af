#![allow(dead_code)]

// std::hint has this only from Rust 1.66.
#[inline(always)]
fn black_box<T>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&*std::mem::ManuallyDrop::new(value)) }
}

struct Pair {
    x: i32,
    y: f32,
}

struct Three {
    a: i32,
    b: i32,
    c: i32,
}

#[inline(never)]
fn text(name: &str, count: u8) -> &str {
    black_box(&name[black_box(count) as usize..])
}

#[inline(never)]
fn shapes(pair: Pair, _unit: (), maybe: Option<u32>, last: i64) -> Three {
    black_box(Three { a: pair.x + pair.y as i32, b: maybe.unwrap_or(0) as i32, c: last as i32 })
}

fn main() {
    black_box(text(black_box("héllo"), black_box(3)));
    shapes(black_box(Pair { x: 1, y: 2.0 }), (), black_box(Some(4)), black_box(-5));
}
