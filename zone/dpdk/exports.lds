/* DPDK calls the driver through its table of ops. The copy of uzone inside is its own. */
{ local: *; };
