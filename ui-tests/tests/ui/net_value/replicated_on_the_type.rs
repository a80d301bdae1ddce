use replicate_core::prelude::*;

#[derive(NetValue)]
#[replicated(if = net_owner)]
struct Ammo(u8);

fn main() {}
