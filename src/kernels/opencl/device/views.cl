// Kernels see the back end's views through these macros. OpenCL 1.2 has no pointer that the host could slice, so a view
// is two arguments: its buffer, and its place there. CommandQueue::launch passes them. The host defines GROUP_SIZE.

// A matrix's place is its offset, pitch, rows and columns. An absent one has the offset -1.
#define MATRIX(name) global float *name##_buffer, int4 name##_place
#define ROW(name, row) (name##_buffer + name##_place.x + (row) * name##_place.y)
#define PITCH(name) name##_place.y
#define ROWS(name) name##_place.z
#define COLS(name) name##_place.w
#define PRESENT(name) (name##_place.x >= 0)

#define INDICES(name) global int *name##_buffer, int2 name##_place
#define INDEX(name, i) name##_buffer[name##_place.x + (i)]
#define SIZE(name) name##_place.y

#define MASK(name) INDICES(name##_keys), struct MaskRule name##_rule
#define MASKED(name, row, col, value) \
  masked(name##_rule, name##_rule.threshold > 0 ? INDEX(name##_keys, row) : 0, col, value)

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

// Gives a work item its `row` and `col`, in a launch that has one for each element. Those past the end return.
#define TAKE_ELEMENT(rows, cols)                   \
  const int row = (uint)get_global_id(0) / (cols); \
  const int col = (uint)get_global_id(0) % (cols); \
  if (row >= (rows)) return

#define NO_INDEX -1

void store(global float* destination, float value, int adds) { *destination = adds ? *destination + value : value; }
