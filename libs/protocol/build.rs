fn main() -> std::io::Result<()> {
    tonic_prost_build::configure()
        .bytes(".")
        .compile_protos(&["proto/cluster.proto", "proto/executor.proto"], &["proto"])
}
