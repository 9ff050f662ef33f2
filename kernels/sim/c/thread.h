// What a translated kernel sees of the simulator. src/grid/thread.rs declares the same two structs.

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef unsigned __int128 u128;
typedef __INT8_TYPE__ s8;
typedef __INT16_TYPE__ s16;
typedef __INT32_TYPE__ s32;
typedef __INT64_TYPE__ s64;
typedef __int128 s128;
typedef float f32;
typedef double f64;

// Device memory is checked for alignment by its device address; its host address may have none.
typedef u8 __attribute__((aligned(1))) stored_u8;
typedef u16 __attribute__((aligned(1))) stored_u16;
typedef u32 __attribute__((aligned(1))) stored_u32;
typedef u64 __attribute__((aligned(1))) stored_u64;
typedef u128 __attribute__((aligned(1))) stored_u128;

typedef struct Thread Thread;

// `site` indexes one of the kernel's tables. A call that faults does not return.
typedef struct {
    u8* (*access)(Thread*, u32 site, u64 address);
    void (*collective)(Thread*, u32 site, u32 mask);
    void (*poll)(Thread*, u32 line, u64 address, u64 value);
    u64 (*push_local)(Thread*, u8* bytes, u32 size, u32 align, u32 writable);
    void (*pop_locals)(Thread*, u32 count);
    void (*copy_async)(Thread*, u8* to, u32 size, const u8* from, u32 present);
    void (*commit_copies)(Thread*);
    void (*wait_copies)(Thread*, u32 pending_groups);
    void (*stop)(Thread*, u32 line, u32 code);
} Host;

struct Thread {
    const Host* host;
    const u64* symbols;
    u64 multiplies, logic, tensor_multiplies;
    u32 tid[3], ntid[3], ctaid[3], nctaid[3];
    u32 laneid, warpid, smid, nsmid, dynamic_smem_size;
    u32 envreg[3];
    u32 in[10], out[4]; // Operands and results of a collective.
};

static u64 clock_ticks;
