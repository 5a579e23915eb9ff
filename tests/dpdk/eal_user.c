/* A DPDK application that has the EAL, and no mempool library. */
#include <rte_eal.h>

int main(int argc, char** argv) { return rte_eal_init(argc, argv) < 0 ? 2 : rte_eal_cleanup(); }
