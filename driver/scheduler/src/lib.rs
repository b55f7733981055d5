//! DAG and task scheduling as one pure state machine.
