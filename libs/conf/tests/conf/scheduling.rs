//! Pool files, and the former names of the exclusion settings.

use ferro_conf::settings::scheduling::{EXCLUDE, KILL_EXCLUDED};
use ferro_conf::{Conf, Pool, SchedulingMode};

#[test]
fn pools_are_read_at_any_depth_whatever_the_byte_order_mark_and_line_endings() {
    let xml = "\u{feff}<?xml version=\"1.0\"?>\r\n<allocations><group><pool name=\"etl\">\r\n\
               <schedulingMode> fair\r\n</schedulingMode><weight><!-- high -->3</weight><minShare>2</minShare>\
               </pool></group></allocations>\r\n";
    let etl = Pool { name: "etl".into(), mode: SchedulingMode::Fair, min_share: 2, weight: 3.try_into().unwrap() };
    assert_eq!(Pool::parse_all(xml), Ok((vec![etl, Pool::named("default")], vec![])));
}

#[test]
fn a_blank_weight_and_an_unknown_mode_take_their_defaults_with_a_warning() {
    let xml = "<a><pool name='default'><weight/><schedulingMode>NONE</schedulingMode></pool></a>";
    let (pools, warnings) = Pool::parse_all(xml).unwrap();
    assert_eq!((pools, warnings.len()), (vec![Pool::named("default")], 2));
    assert_eq!(warnings[0], "Pool default: schedulingMode is 'NONE' but should be FIFO or FAIR. The default is used.");
}

#[test]
fn the_last_pool_of_a_name_wins_and_a_nameless_one_is_ignored() {
    let xml = "<a><pool name='default'><weight>2</weight></pool><pool/><pool name='default'/></a>";
    let (pools, warnings) = Pool::parse_all(xml).unwrap();
    assert_eq!((pools, warnings.len()), (vec![Pool::named("default")], 2));
}

#[test]
fn malformed_xml_is_an_error() {
    assert!(Pool::parse_all("<a><pool></a>").unwrap_err().starts_with("The XML is malformed"));
}

#[test]
fn a_blacklist_name_is_checked_and_read_but_yields_to_the_current_name() {
    let old = [("spark.blacklist.enabled", "true"), ("spark.blacklist.killBlacklistedExecutors", "true")];
    let mut conf = Conf::from_pairs(old).unwrap();
    assert!(conf.get(&EXCLUDE) && conf.get(&KILL_EXCLUDED));
    assert!(conf.set("spark.blacklist.timeout", "soon").is_err());
    conf.set(EXCLUDE.key(), "false").unwrap();
    assert!(!conf.get(&EXCLUDE));
}
