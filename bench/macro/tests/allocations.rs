//! Apart from the benchmark, which the counting allocator would slow.

#[test]
fn an_event_of_a_known_device_allocates_nothing() {
    let readings = macro_bench::readings(20_000);
    for (name, [mut generated, mut by_hand]) in macro_bench::contests::<0>() {
        assert_eq!(generated(&readings), by_hand(&readings), "{name}");
        let mut alerts = 0;
        let allocations = allocation_counter::measure(|| alerts = generated(&readings));
        assert_eq!(allocations.count_total, 0, "{name}");
        assert!(alerts > 100 && alerts == by_hand(&readings), "{name}");
    }
}
