// These reductions use a fixed order and no atomics, so that results repeat. OpenCL 1.2 has no warps, so they go
// through `shared`, which has a place for each work item of the group. All of those must make the call.
//
// No function that takes local memory may be static. The optimiser would put its one caller's array into its body, and
// PoCL 3.1 then shares that array among all work groups.

#define TEAMS (GROUP_SIZE < 8 ? GROUP_SIZE : 8)

// Every work item gets the result. The first TEAMS of them each combine a part, and then all combine those.
#define DEFINE_REDUCTION(name, Type, combine)                                                   \
  Type name(Type value, local Type* shared) {                                                   \
    const int item = get_local_id(0);                                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                               \
    shared[item] = value;                                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                               \
    if (item < TEAMS) {                                                                         \
      for (int i = item + TEAMS; i < GROUP_SIZE; i += TEAMS) value = combine(value, shared[i]); \
      shared[item] = value;                                                                     \
    }                                                                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                               \
    value = shared[0];                                                                          \
    for (int i = 1; i < TEAMS; ++i) value = combine(value, shared[i]);                          \
    return value;                                                                               \
  }

float plus(float a, float b) { return a + b; }

DEFINE_REDUCTION(group_sum, float, plus)
DEFINE_REDUCTION(group_max, float, fmax)
DEFINE_REDUCTION(group_best, ulong, max)

// For sums down columns, a group takes STRIP_SIZE of them, and its work items stand in STRIP_ROWS rows above those.
#define STRIP_ROWS (GROUP_SIZE / STRIP_SIZE)

int strip_col(void) { return get_group_id(0) * STRIP_SIZE + get_local_id(0) % STRIP_SIZE; }
int strip_row(void) { return get_local_id(0) / STRIP_SIZE; }

// Only the first row of work items gets the result.
float strip_sum(float value, local float* shared) {
  shared[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = 1; strip_row() == 0 && row < STRIP_ROWS; ++row) value += shared[row * STRIP_SIZE + get_local_id(0)];
  return value;
}
