/* A later release adds its new functions in a new node. */
UZONE_1 {
  global:
    uzone_*;
  local:
    *;
};

UZONE_1.1 {
  global:
    uzone_add_policy;
    uzone_load_policy;
} UZONE_1;
