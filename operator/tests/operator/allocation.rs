//! Dynamic allocation, and where new pods are steered.

use ferro_crds::{ExecutorState, State};
use ferro_protocol::Demand;
use serde_json::{Value, json};

use crate::world::{DRIVER, World};

fn dynamic(bounds: Value) -> World {
    let mut spec = json!({"dynamicAllocation": bounds, "executor": {"instances": null}});
    spec["dynamicAllocation"]["enabled"] = true.into();
    World::running(spec)
}

fn node_affinity(world: &World, id: u32) -> Value {
    world.pod_json(&world.executor(id))["spec"]["affinity"]["nodeAffinity"].take()
}

fn by_name(operator: &str, node: &str) -> Value {
    json!({"key": "metadata.name", "operator": operator, "values": [node]})
}

#[test]
fn executors_go_from_none_to_the_maximum_and_back_without_a_failure() {
    let mut world = dynamic(json!({"maxExecutors": 3}));
    assert!(world.executors().is_empty());
    assert!(!world.pod_json(DRIVER).to_string().contains("spark.executor.instances"));
    world.want(u32::MAX, &[]);
    world.run_all_pods();
    assert_eq!(world.executor_ids(), [1, 2, 3]);

    world.want(0, &[1, 2, 3]);
    world.executors().values().for_each(|pod| world.exit(pod, 0, "Completed", ""));
    world.settle();
    let status = world.status();
    assert_eq!((world.executors().len(), status.executor_history.failures), (0, 0));
    assert_eq!(Vec::from_iter(status.executor_state.into_values()), [ExecutorState::Completed; 3]);
    world.want(1, &[]);
    assert_eq!(world.executor_ids(), [4]);
}

#[test]
fn the_starting_count_is_the_largest_of_initial_min_and_instances() {
    assert_eq!(dynamic(json!({"initialExecutors": 3, "minExecutors": 1})).executors().len(), 3);
    assert_eq!(dynamic(json!({"initialExecutors": 1, "minExecutors": 4})).executors().len(), 4);
    let from_settings = json!({"sparkConf": {"spark.dynamicAllocation.enabled": "true"}});
    assert_eq!(World::running(from_settings).executors().len(), 2);

    let contrary = dynamic(json!({"minExecutors": 4, "maxExecutors": 2}));
    assert_eq!(contrary.state(), State::Failed);
    assert!(contrary.message().contains("maxExecutors is 2"));
}

#[test]
fn a_restarted_operator_changes_nothing_until_it_hears_from_the_driver() {
    let mut world = dynamic(json!({"initialExecutors": 2}));
    world.want(0, &[]);
    world.pods.retain(|name, _| name == DRIVER);
    world.restart_operator();
    world.wait(60);
    assert!(world.executors().is_empty());
}

#[test]
fn new_pods_prefer_the_nodes_whose_tasks_have_no_executor() {
    let mut world = dynamic(json!({}));
    let preferred_nodes = [("a", 2), ("b", 1), ("Not a name", 9)].map(|(node, tasks)| (node.to_owned(), tasks)).into();
    world.demand = Some(Demand { executors: 4, preferred_nodes, ..Demand::default() });
    world.settle();

    let term = |node, weight| json!({"weight": weight, "preference": {"matchFields": [by_name("In", node)]}});
    let terms =
        [1, 2, 3, 4].map(|id| node_affinity(&world, id)["preferredDuringSchedulingIgnoredDuringExecution"].take());
    let (first, second) = (json!([term("a", 100), term("b", 25)]), json!([term("a", 100), term("b", 50)]));
    assert_eq!(terms, [first, second, json!([term("b", 100)]), Value::Null]);
}

#[test]
fn exclusions_join_each_of_the_manifests_terms_and_are_bounded() {
    let own = |pool| json!([{"key": "pool", "operator": "In", "values": [pool]}]);
    let terms = json!([{"matchExpressions": own("x")}, {"matchExpressions": own("y")}]);
    let affinity = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}});
    let mut world = World::submitted(json!({"executor": {"affinity": {"nodeAffinity": affinity}}}));
    let invalid = ["", "a..b", "-a", "A", &"n".repeat(254)].map(str::to_owned);
    let excluded_nodes = invalid.into_iter().chain((1000..9000).map(|number| format!("n{number}"))).collect();
    world.demand = Some(Demand { executors: 1, excluded_nodes, ..Demand::default() });
    world.run_all_pods();

    let barred = Vec::from_iter((1000..1100).map(|number| by_name("NotIn", &format!("n{number}"))));
    let expected = ["x", "y"].map(|pool| json!({"matchExpressions": own(pool), "matchFields": barred}));
    let required = &node_affinity(&world, 1)["requiredDuringSchedulingIgnoredDuringExecution"];
    assert_eq!(required["nodeSelectorTerms"], json!(expected));
}

#[test]
fn an_unscheduled_pod_is_made_again_when_the_exclusions_change() {
    let mut world = dynamic(json!({}));
    world.demand = Some(Demand { executors: 1, excluded_nodes: vec!["node-1".into()], ..Demand::default() });
    world.wait(60);
    assert_eq!(world.executor_ids(), [1]);
    world.want(1, &[]);
    world.wait(3);
    assert_eq!((world.executor_ids(), node_affinity(&world, 2)), (vec![2], Value::Null));
}
