// Counts its own calls, and prints them as "name count" lines.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static LEAVES: AtomicU64 = AtomicU64::new(0);
static ESCAPES: AtomicU64 = AtomicU64::new(0);

#[inline(never)]
fn leaf(n: u64) -> u64 {
    LEAVES.fetch_add(1, Relaxed);
    n * n
}

#[inline(never)]
fn escape(n: u64) -> u64 {
    ESCAPES.fetch_add(1, Relaxed);
    if n % 3 == 0 {
        std::panic::resume_unwind(Box::new(n));
    }
    leaf(n) + 1
}

fn main() {
    let work = || (0..30).map(|n| std::panic::catch_unwind(|| escape(n)).unwrap_or(0)).sum::<u64>();
    let thread = std::thread::spawn(work);
    eprintln!("{}", work() + thread.join().unwrap());
    println!("counted::leaf {}\ncounted::escape {}", LEAVES.load(Relaxed), ESCAPES.load(Relaxed));
}
