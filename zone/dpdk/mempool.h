// DPDK's mempool library, which a program may lack. Its symbols are weak, so that the driver does
// not stop such a program from starting.
#pragma once

#include <rte_mempool.h>

#pragma weak rte_mempool_event_callback_register
#pragma weak rte_mempool_op_populate_default
#pragma weak rte_mempool_ops_table
#pragma weak rte_mempool_register_ops
