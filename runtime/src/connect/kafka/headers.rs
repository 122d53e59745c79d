//! A message's headers, whatever their names.
//!
//! rdkafka's own reader panics at a name that is not UTF-8. The message would come again after each
//! restart, so one such producer could stop the pipeline for good.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use rdkafka::bindings::{rd_kafka_header_get_all, rd_kafka_headers_t, rd_kafka_message_headers};
use rdkafka::message::BorrowedMessage;

/// The headers that have a value, and a name that a rule could ask for.
pub(super) fn headers<'m>(message: &'m BorrowedMessage<'_>) -> Vec<(&'m str, &'m [u8])> {
    let Some(list) = list(message) else { return Vec::new() };
    let header = |index| {
        let (mut name, mut value, mut size) = (null(), null(), 0);
        // SAFETY: The list and its contents live as long as the message. On success, the name ends
        // with a zero, and the value is null or has `size` bytes.
        unsafe {
            if rd_kafka_header_get_all(list, index, &mut name, &mut value, &mut size) as i32 != 0 {
                return None;
            }
            let value = (!value.is_null()).then(|| std::slice::from_raw_parts(value.cast(), size));
            Some((CStr::from_ptr(name), value))
        }
    };
    (0..)
        .map_while(header)
        .filter_map(|(name, value)| Some((name.to_str().ok()?, value?)))
        .collect()
}

fn list(message: &BorrowedMessage<'_>) -> Option<*mut rd_kafka_headers_t> {
    let mut list = null_mut();
    // SAFETY: The message is alive, and keeps owning the list.
    let code = unsafe { rd_kafka_message_headers(message.ptr(), &mut list) };
    (code as i32 == 0).then_some(list)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rdkafka::bindings::rd_kafka_header_add;
    use rdkafka::consumer::{BaseConsumer, Consumer};
    use rdkafka::message::{Header, Headers, OwnedHeaders};
    use rdkafka::mocking::MockCluster;
    use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
    use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(30);

    #[test]
    fn it_reads_what_rdkafka_does_and_passes_over_a_name_that_is_not_text() {
        let cluster = MockCluster::new(1).unwrap();
        cluster.create_topic("t", 1, 1).unwrap();
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", cluster.bootstrap_servers());
        let producer: BaseProducer = config.create().unwrap();
        let sent = [("a", Some("1")), ("none", None), ("é", Some("")), ("a", Some("2"))];
        let sent = sent
            .into_iter()
            .fold(OwnedHeaders::new(), |all, (key, value)| all.insert(Header { key, value }));
        producer.send(BaseRecord::<(), _>::to("t").payload("{}")).unwrap();
        producer.send(BaseRecord::<(), _>::to("t").payload("{}").headers(sent)).unwrap();
        producer.flush(PATIENCE).unwrap();

        let consumer: BaseConsumer = config.set("group.id", "g").create().unwrap();
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_offset("t", 0, Offset::Beginning).unwrap();
        consumer.assign(&partitions).unwrap();
        assert_eq!(headers(&consumer.poll(PATIENCE).unwrap().unwrap()), []);
        let message = consumer.poll(PATIENCE).unwrap().unwrap();
        let safely_read = message.headers().unwrap().detach();
        let expected: Vec<_> =
            safely_read.iter().filter_map(|own| Some((own.key, own.value?))).collect();
        assert_eq!((expected.len(), &headers(&message)), (3, &expected));

        // SAFETY: Both strings end with a zero, and nothing borrows from the list.
        unsafe {
            rd_kafka_header_add(
                list(&message).unwrap(),
                c"\xFF".as_ptr(),
                -1,
                c"x".as_ptr().cast(),
                -1,
            )
        };
        assert_eq!(message.headers().unwrap().count(), 5);
        assert_eq!(headers(&message), expected);
    }
}
