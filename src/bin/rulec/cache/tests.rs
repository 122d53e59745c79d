use std::time::Duration;

use super::*;

fn key(name: &str) -> Key {
    Key::of([name.as_bytes()])
}

fn new_cache() -> (tempfile::TempDir, Cache) {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::at(root.path()).unwrap();
    (root, cache)
}

/// Stores a binary that holds its own name, by way of the named slot.
fn store(cache: &Cache, slot: &str, name: &str) -> Binary {
    let slot = cache.slot(&key(slot)).unwrap();
    let built = slot.project_folder().join("built");
    fs::create_dir_all(slot.project_folder()).unwrap();
    fs::write(&built, name).unwrap();
    std::thread::yield_now();
    cache.store(&key(name), &slot, &built).unwrap()
}

fn set_idle_days(path: &Path, days: u64) {
    let used = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
    File::open(path).unwrap().set_modified(used).unwrap();
}

#[test]
fn a_key_depends_on_where_its_parts_end() {
    let of = |parts: [&str; 2]| Key::of(parts.map(str::as_bytes)).0;
    assert_ne!(of(["ab", "c"]), of(["a", "bc"]));
}

#[test]
fn concurrent_builds_get_their_own_binaries_while_others_evict() {
    let (_root, cache) = new_cache();
    let build_and_evict = |name: String| {
        for _ in 0..10 {
            let found = cache.find(&key(&name)).unwrap();
            let binary = found.unwrap_or_else(|| store(&cache, "shared", &name));
            cache.trim_to(0, 0).unwrap();
            assert_eq!(fs::read_to_string(binary.path()).unwrap(), name);
        }
    };
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || build_and_evict(format!("binary {thread}")));
        }
    });
}

#[test]
fn the_least_recently_used_binaries_go_first() {
    let (_root, cache) = new_cache();
    for (name, days) in [("a", 3), ("b", 2), ("c", 1)] {
        set_idle_days(store(&cache, "slot", name).path(), days);
    }
    cache.find(&key("a")).unwrap();
    cache.trim_to(2, u64::MAX).unwrap();
    let kept = ["a", "b", "c"].map(|name| cache.find(&key(name)).unwrap().is_some());
    assert_eq!(kept, [true, false, true]);
}

#[test]
fn an_idle_slot_goes_even_when_there_is_room() {
    let (_root, cache) = new_cache();
    let kept = [("old", 31), ("recent", 29)].map(|(name, days)| {
        store(&cache, name, name);
        let slot = cache.slots.join(key(name).as_str());
        set_idle_days(&slot.join(Slot::LOCK), days);
        cache.trim().unwrap();
        slot.join(Slot::PROJECT).exists()
    });
    assert_eq!(kept, [false, true]);
}

#[test]
fn what_is_in_use_or_not_ours_stays() {
    let (_root, cache) = new_cache();
    let binary = store(&cache, "slot", "binary");
    let slot = cache.slot(&key("slot")).unwrap();
    let paths = [binary.path().to_owned(), slot.project_folder(), cache.binaries.join("notes")];
    fs::write(&paths[2], "mine").unwrap();
    // As when rulec is killed and its cargo lives on.
    let inherited = slot.share_lock().unwrap();
    drop(slot);

    cache.trim_to(0, 0).unwrap();
    assert_eq!(paths.each_ref().map(|path| path.exists()), [true, true, true]);
    drop((binary, inherited));
    cache.trim_to(0, 0).unwrap();
    assert_eq!(paths.each_ref().map(|path| path.exists()), [false, false, true]);
}
