/* The values that Open MPI 4.1 and 5.0 give the constants. */
#pragma once

/* Weft has no such datatypes, so calls refuse these. */
#define PAIR_OF_COMPLEX ((MPI_Datatype)0x2fb)
#define PAIR_OF_DOUBLE_COMPLEX ((MPI_Datatype)0x2fc)

/* clang-format off */
/* Each predefined handle, its number in Fortran, and the object whose address it is in C. */
#define OPENMPI_Comm(X) X(MPI_COMM_NULL, 2, ompi_mpi_comm_null) X(MPI_COMM_WORLD, 0, ompi_mpi_comm_world) \
    X(MPI_COMM_SELF, 1, ompi_mpi_comm_self)
#define OPENMPI_Datatype(X) X(MPI_DATATYPE_NULL, 0, ompi_mpi_datatype_null) X(MPI_AINT, 66, ompi_mpi_aint) \
    X(MPI_COUNT, 72, ompi_mpi_count) X(MPI_OFFSET, 67, ompi_mpi_offset) X(MPI_PACKED, 2, ompi_mpi_packed) \
    X(MPI_SHORT, 37, ompi_mpi_short) X(MPI_INT, 39, ompi_mpi_int) X(MPI_LONG, 41, ompi_mpi_long) \
    X(MPI_LONG_LONG, 43, ompi_mpi_long_long_int) X(MPI_UNSIGNED_SHORT, 38, ompi_mpi_unsigned_short) \
    X(MPI_UNSIGNED, 40, ompi_mpi_unsigned) X(MPI_UNSIGNED_LONG, 42, ompi_mpi_unsigned_long) \
    X(MPI_UNSIGNED_LONG_LONG, 44, ompi_mpi_unsigned_long_long) X(MPI_FLOAT, 45, ompi_mpi_float) \
    X(MPI_C_FLOAT_COMPLEX, 69, ompi_mpi_c_float_complex) X(MPI_CXX_FLOAT_COMPLEX, 55, ompi_mpi_cxx_cplex) \
    X(MPI_DOUBLE, 46, ompi_mpi_double) X(MPI_C_DOUBLE_COMPLEX, 70, ompi_mpi_c_double_complex) \
    X(MPI_CXX_DOUBLE_COMPLEX, 56, ompi_mpi_cxx_dblcplex) X(MPI_LOGICAL, 6, ompi_mpi_logical) \
    X(MPI_INTEGER, 7, ompi_mpi_integer) X(MPI_REAL, 13, ompi_mpi_real) X(MPI_COMPLEX, 18, ompi_mpi_cplex) \
    X(MPI_DOUBLE_PRECISION, 17, ompi_mpi_dblprec) X(MPI_DOUBLE_COMPLEX, 22, ompi_mpi_dblcplex) \
    X(MPI_CHARACTER, 5, ompi_mpi_character) X(MPI_LONG_DOUBLE, 47, ompi_mpi_long_double) \
    X(MPI_C_LONG_DOUBLE_COMPLEX, 71, ompi_mpi_c_long_double_complex) \
    X(MPI_CXX_LONG_DOUBLE_COMPLEX, 57, ompi_mpi_cxx_ldblcplex) X(MPI_FLOAT_INT, 48, ompi_mpi_float_int) \
    X(MPI_DOUBLE_INT, 49, ompi_mpi_double_int) X(MPI_LONG_INT, 51, ompi_mpi_long_int) X(MPI_2INT, 52, ompi_mpi_2int) \
    X(MPI_SHORT_INT, 53, ompi_mpi_short_int) X(MPI_LONG_DOUBLE_INT, 50, ompi_mpi_longdbl_int) \
    X(MPI_2REAL, 23, ompi_mpi_2real) X(MPI_2DOUBLE_PRECISION, 24, ompi_mpi_2dblprec) \
    X(MPI_2INTEGER, 25, ompi_mpi_2integer) X(MPI_C_BOOL, 68, ompi_mpi_c_bool) X(MPI_CXX_BOOL, 54, ompi_mpi_cxx_bool) \
    X(MPI_WCHAR, 33, ompi_mpi_wchar) X(MPI_INT8_T, 58, ompi_mpi_int8_t) X(MPI_UINT8_T, 59, ompi_mpi_uint8_t) \
    X(MPI_CHAR, 34, ompi_mpi_char) X(MPI_SIGNED_CHAR, 36, ompi_mpi_signed_char) \
    X(MPI_UNSIGNED_CHAR, 35, ompi_mpi_unsigned_char) X(MPI_BYTE, 1, ompi_mpi_byte) \
    X(MPI_INT16_T, 60, ompi_mpi_int16_t) X(MPI_UINT16_T, 61, ompi_mpi_uint16_t) X(MPI_INT32_T, 62, ompi_mpi_int32_t) \
    X(MPI_UINT32_T, 63, ompi_mpi_uint32_t) X(MPI_INT64_T, 64, ompi_mpi_int64_t) \
    X(MPI_UINT64_T, 65, ompi_mpi_uint64_t) X(MPI_LOGICAL1, 29, ompi_mpi_logical1) \
    X(MPI_INTEGER1, 8, ompi_mpi_integer1) X(MPI_LOGICAL2, 30, ompi_mpi_logical2) \
    X(MPI_INTEGER2, 9, ompi_mpi_integer2) X(MPI_REAL2, 28, ompi_mpi_real2) X(MPI_LOGICAL4, 31, ompi_mpi_logical4) \
    X(MPI_INTEGER4, 10, ompi_mpi_integer4) X(MPI_REAL4, 14, ompi_mpi_real4) X(MPI_COMPLEX4, 73, ompi_mpi_complex4) \
    X(MPIX_C_FLOAT16, 74, ompi_mpi_short_float) \
    X(MPI_LOGICAL8, 32, ompi_mpi_logical8) X(MPI_INTEGER8, 11, ompi_mpi_integer8) X(MPI_REAL8, 15, ompi_mpi_real8) \
    X(MPI_COMPLEX8, 19, ompi_mpi_complex8) X(MPI_INTEGER16, 12, ompi_mpi_integer16) \
    X(MPI_REAL16, 16, ompi_mpi_real16) X(MPI_COMPLEX16, 20, ompi_mpi_complex16) \
    X(MPI_COMPLEX32, 21, ompi_mpi_complex32) X(MARKER_LB, 4, ompi_mpi_lb) X(MARKER_UB, 3, ompi_mpi_ub) \
    X(PAIR_OF_COMPLEX, 26, ompi_mpi_2cplex) X(PAIR_OF_DOUBLE_COMPLEX, 27, ompi_mpi_2dblcplex)
#define OPENMPI_Errhandler(X) X(MPI_ERRHANDLER_NULL, 0, ompi_mpi_errhandler_null) \
    X(MPI_ERRORS_ARE_FATAL, 1, ompi_mpi_errors_are_fatal) X(MPI_ERRORS_ABORT, 3, ompi_mpi_errors_abort) \
    X(MPI_ERRORS_RETURN, 2, ompi_mpi_errors_return)
#define OPENMPI_File(X) X(MPI_FILE_NULL, 0, ompi_mpi_file_null)
#define OPENMPI_Group(X) X(MPI_GROUP_NULL, 0, ompi_mpi_group_null) X(MPI_GROUP_EMPTY, 1, ompi_mpi_group_empty)
#define OPENMPI_Info(X) X(MPI_INFO_NULL, 0, ompi_mpi_info_null) X(MPI_INFO_ENV, 1, ompi_mpi_info_env)
#define OPENMPI_Message(X) X(MPI_MESSAGE_NULL, 0, ompi_message_null) X(MPI_MESSAGE_NO_PROC, 1, ompi_message_no_proc)
#define OPENMPI_Op(X) X(MPI_OP_NULL, 0, ompi_mpi_op_null) X(MPI_SUM, 3, ompi_mpi_op_sum) \
    X(MPI_MIN, 2, ompi_mpi_op_min) X(MPI_MAX, 1, ompi_mpi_op_max) X(MPI_PROD, 4, ompi_mpi_op_prod) \
    X(MPI_BAND, 6, ompi_mpi_op_band) X(MPI_BOR, 8, ompi_mpi_op_bor) X(MPI_BXOR, 10, ompi_mpi_op_bxor) \
    X(MPI_LAND, 5, ompi_mpi_op_land) X(MPI_LOR, 7, ompi_mpi_op_lor) X(MPI_LXOR, 9, ompi_mpi_op_lxor) \
    X(MPI_MINLOC, 12, ompi_mpi_op_minloc) X(MPI_MAXLOC, 11, ompi_mpi_op_maxloc) \
    X(MPI_REPLACE, 13, ompi_mpi_op_replace) X(MPI_NO_OP, 14, ompi_mpi_op_no_op)
#define OPENMPI_Request(X) X(MPI_REQUEST_NULL, 0, ompi_request_null)
#define OPENMPI_Session(X) X(MPI_SESSION_NULL, 0, ompi_mpi_instance_null)
#define OPENMPI_Win(X) X(MPI_WIN_NULL, 0, ompi_mpi_win_null)

/* Each kind of handle, and the bytes of its objects, which a program's own copy of one also has. */
#define FOR_EACH_OPENMPI_KIND(X) X(Comm, 512) X(Datatype, 512) X(Errhandler, 1024) X(File, 1536) X(Group, 256) \
    X(Info, 256) X(Message, 256) X(Op, 2048) X(Request, 256) X(Session, 512) X(Win, 512)

/* Further datatypes of C, which are the same as one above. */
#define FOR_EACH_OPENMPI_SYNONYM(X) X(MPI_C_FLOAT_COMPLEX, ompi_mpi_c_complex) \
    X(MPI_C_LONG_DOUBLE_COMPLEX, ompi_mpi_ldblcplex) X(MPI_COMPLEX4, ompi_mpi_c_short_float_complex) \
    X(MPI_COMPLEX4, ompi_mpi_cxx_sfltcplex)

/* Where two of Weft's values have one number, that number means the first. */
#define OPENMPI_amode(X) X(MPI_MODE_APPEND, 128) X(MPI_MODE_CREATE, 1) X(MPI_MODE_DELETE_ON_CLOSE, 16) \
    X(MPI_MODE_EXCL, 64) X(MPI_MODE_RDONLY, 2) X(MPI_MODE_RDWR, 8) X(MPI_MODE_SEQUENTIAL, 256) \
    X(MPI_MODE_UNIQUE_OPEN, 32) X(MPI_MODE_WRONLY, 4)
#define OPENMPI_assertion(X) X(MPI_MODE_NOCHECK, 1) X(MPI_MODE_NOPRECEDE, 2) X(MPI_MODE_NOPUT, 4) \
    X(MPI_MODE_NOSTORE, 8) X(MPI_MODE_NOSUCCEED, 16)
#define OPENMPI_bind(X) X(MPI_T_BIND_NO_OBJECT, 0) X(MPI_T_BIND_MPI_COMM, 1) X(MPI_T_BIND_MPI_DATATYPE, 2) \
    X(MPI_T_BIND_MPI_ERRHANDLER, 3) X(MPI_T_BIND_MPI_FILE, 4) X(MPI_T_BIND_MPI_GROUP, 5) X(MPI_T_BIND_MPI_OP, 6) \
    X(MPI_T_BIND_MPI_REQUEST, 7) X(MPI_T_BIND_MPI_WIN, 8) X(MPI_T_BIND_MPI_MESSAGE, 9) X(MPI_T_BIND_MPI_INFO, 10)
#define OPENMPI_combiner(X) X(MPI_COMBINER_NAMED, 0) X(MPI_COMBINER_DUP, 1) X(MPI_COMBINER_CONTIGUOUS, 2) \
    X(MPI_COMBINER_VECTOR, 3) X(MPI_COMBINER_HVECTOR, 5) X(MPI_COMBINER_INDEXED, 6) X(MPI_COMBINER_HINDEXED, 8) \
    X(MPI_COMBINER_INDEXED_BLOCK, 9) X(MPI_COMBINER_HINDEXED_BLOCK, 18) X(MPI_COMBINER_STRUCT, 11) \
    X(MPI_COMBINER_SUBARRAY, 12) X(MPI_COMBINER_DARRAY, 13) X(MPI_COMBINER_F90_REAL, 14) \
    X(MPI_COMBINER_F90_COMPLEX, 15) X(MPI_COMBINER_F90_INTEGER, 16) X(MPI_COMBINER_RESIZED, 17) \
    X(MPI_COMBINER_VALUE_INDEX, 19)
#define OPENMPI_comparison(X) X(MPI_IDENT, 0) X(MPI_CONGRUENT, 1) X(MPI_SIMILAR, 2) X(MPI_UNEQUAL, 3)
#define OPENMPI_darg(X) X(MPI_DISTRIBUTE_DFLT_DARG, -1) X(DARG_OF_19, 19)
#define OPENMPI_distribution(X) X(MPI_DISTRIBUTE_NONE, 2) X(MPI_DISTRIBUTE_BLOCK, 0) X(MPI_DISTRIBUTE_CYCLIC, 1)
#define OPENMPI_error_class(X) X(MPI_ERR_BUFFER, 1) X(MPI_ERR_COUNT, 2) X(MPI_ERR_TYPE, 3) X(MPI_ERR_TAG, 4) \
    X(MPI_ERR_COMM, 5) X(MPI_ERR_RANK, 6) X(MPI_ERR_REQUEST, 7) X(MPI_ERR_ROOT, 8) X(MPI_ERR_GROUP, 9) \
    X(MPI_ERR_OP, 10) X(MPI_ERR_TOPOLOGY, 11) X(MPI_ERR_DIMS, 12) X(MPI_ERR_ARG, 13) X(MPI_ERR_UNKNOWN, 14) \
    X(MPI_ERR_TRUNCATE, 15) X(MPI_ERR_OTHER, 16) X(MPI_ERR_INTERN, 17) X(MPI_ERR_PENDING, 19) \
    X(MPI_ERR_IN_STATUS, 18) X(MPI_ERR_ACCESS, 20) X(MPI_ERR_AMODE, 21) X(MPI_ERR_ASSERT, 22) X(MPI_ERR_BAD_FILE, 23) \
    X(MPI_ERR_BASE, 24) X(MPI_ERR_CONVERSION, 25) X(MPI_ERR_DISP, 26) X(MPI_ERR_DUP_DATAREP, 27) \
    X(MPI_ERR_FILE_EXISTS, 28) X(MPI_ERR_FILE_IN_USE, 29) X(MPI_ERR_FILE, 30) X(MPI_ERR_INFO_KEY, 31) \
    X(MPI_ERR_INFO_NOKEY, 32) X(MPI_ERR_INFO_VALUE, 33) X(MPI_ERR_INFO, 34) X(MPI_ERR_IO, 35) X(MPI_ERR_KEYVAL, 36) \
    X(MPI_ERR_LOCKTYPE, 37) X(MPI_ERR_NAME, 38) X(MPI_ERR_NO_MEM, 39) X(MPI_ERR_NOT_SAME, 40) X(MPI_ERR_NO_SPACE, 41) \
    X(MPI_ERR_NO_SUCH_FILE, 42) X(MPI_ERR_PORT, 43) X(MPI_ERR_QUOTA, 44) X(MPI_ERR_READ_ONLY, 45) \
    X(MPI_ERR_RMA_ATTACH, 69) X(MPI_ERR_RMA_CONFLICT, 46) X(MPI_ERR_RMA_RANGE, 68) X(MPI_ERR_RMA_SHARED, 71) \
    X(MPI_ERR_RMA_SYNC, 47) X(MPI_ERR_SERVICE, 48) X(MPI_ERR_SIZE, 49) X(MPI_ERR_SPAWN, 50) \
    X(MPI_ERR_UNSUPPORTED_DATAREP, 51) X(MPI_ERR_UNSUPPORTED_OPERATION, 52) X(MPI_ERR_WIN, 53) \
    X(MPI_ERR_RMA_FLAVOR, 70) X(MPI_ERR_PROC_ABORTED, 74) X(MPI_ERR_VALUE_TOO_LARGE, 79) X(MPI_ERR_SESSION, 78) \
    X(MPI_T_ERR_CANNOT_INIT, 56) X(MPI_T_ERR_NOT_INITIALIZED, 55) X(MPI_T_ERR_MEMORY, 54) X(MPI_T_ERR_INVALID, 72) \
    X(MPI_T_ERR_INVALID_INDEX, 57) X(MPI_T_ERR_INVALID_ITEM, 58) X(MPI_T_ERR_INVALID_SESSION, 62) \
    X(MPI_T_ERR_INVALID_HANDLE, 59) X(MPI_T_ERR_INVALID_NAME, 73) X(MPI_T_ERR_OUT_OF_HANDLES, 60) \
    X(MPI_T_ERR_OUT_OF_SESSIONS, 61) X(MPI_T_ERR_CVAR_SET_NOT_NOW, 63) X(MPI_T_ERR_CVAR_SET_NEVER, 64) \
    X(MPI_T_ERR_PVAR_NO_WRITE, 66) X(MPI_T_ERR_PVAR_NO_STARTSTOP, 65) X(MPI_T_ERR_PVAR_NO_ATOMIC, 67) \
    X(MPI_ERR_LASTCODE, 92) X(MPI_ERR_ERRHANDLER, 13) X(MPI_ERR_ABI, 16) X(MPI_T_ERR_NOT_ACCESSIBLE, 72) \
    X(MPI_T_ERR_NOT_SUPPORTED, 72) X(MPIX_ERR_PROC_FAILED, 75) X(MPIX_ERR_PROC_FAILED_PENDING, 76) X(MPIX_ERR_REVOKED, 77)
#define OPENMPI_flavor(X) X(MPI_WIN_FLAVOR_CREATE, 1) X(MPI_WIN_FLAVOR_ALLOCATE, 2) X(MPI_WIN_FLAVOR_DYNAMIC, 3) \
    X(MPI_WIN_FLAVOR_SHARED, 4)
#define OPENMPI_predefined_keyval(X) X(MPI_KEYVAL_INVALID, -1) X(MPI_TAG_UB, 0) X(MPI_IO, 2) X(MPI_HOST, 1) \
    X(MPI_WTIME_IS_GLOBAL, 3) X(MPI_APPNUM, 4) X(MPI_LASTUSEDCODE, 5) X(MPI_UNIVERSE_SIZE, 6) X(MPI_WIN_BASE, 7) \
    X(MPI_WIN_DISP_UNIT, 9) X(MPI_WIN_SIZE, 8) X(MPI_WIN_CREATE_FLAVOR, 10) X(MPI_WIN_MODEL, 11) X(MPIX_FT, 12)
#define OPENMPI_lock(X) X(MPI_LOCK_EXCLUSIVE, 1) X(MPI_LOCK_SHARED, 2)
#define OPENMPI_model(X) X(MPI_WIN_UNIFIED, 0) X(MPI_WIN_SEPARATE, 1)
#define OPENMPI_order(X) X(MPI_ORDER_C, 0) X(MPI_ORDER_FORTRAN, 1)
#define OPENMPI_ordering(X) X(MPI_T_SOURCE_ORDERED, 0) X(MPI_T_SOURCE_UNORDERED, 1)
#define OPENMPI_safety(X) X(MPI_T_CB_REQUIRE_NONE, 0) X(MPI_T_CB_REQUIRE_MPI_RESTRICTED, 1) \
    X(MPI_T_CB_REQUIRE_THREAD_SAFE, 2) X(MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE, 3)
#define OPENMPI_scope(X) X(MPI_T_SCOPE_CONSTANT, 0) X(MPI_T_SCOPE_READONLY, 1) X(MPI_T_SCOPE_LOCAL, 2) \
    X(MPI_T_SCOPE_GROUP, 3) X(MPI_T_SCOPE_GROUP_EQ, 4) X(MPI_T_SCOPE_ALL, 5) X(MPI_T_SCOPE_ALL_EQ, 6)
#define OPENMPI_split(X) X(MPI_COMM_TYPE_SHARED, 0) X(MPI_COMM_TYPE_HW_UNGUIDED, 12) X(MPI_COMM_TYPE_HW_GUIDED, 13)
#define OPENMPI_threads(X) X(MPI_THREAD_SINGLE, 0) X(MPI_THREAD_FUNNELED, 1) X(MPI_THREAD_SERIALIZED, 2) \
    X(MPI_THREAD_MULTIPLE, 3)
#define OPENMPI_topology(X) X(MPI_CART, 1) X(MPI_GRAPH, 2) X(MPI_DIST_GRAPH, 3)
#define OPENMPI_typeclass(X) X(MPI_TYPECLASS_INTEGER, 1) X(MPI_TYPECLASS_REAL, 2) X(MPI_TYPECLASS_COMPLEX, 3)
#define OPENMPI_variable_class(X) X(MPI_T_PVAR_CLASS_STATE, 0) X(MPI_T_PVAR_CLASS_LEVEL, 1) \
    X(MPI_T_PVAR_CLASS_SIZE, 2) X(MPI_T_PVAR_CLASS_PERCENTAGE, 3) X(MPI_T_PVAR_CLASS_HIGHWATERMARK, 4) \
    X(MPI_T_PVAR_CLASS_LOWWATERMARK, 5) X(MPI_T_PVAR_CLASS_COUNTER, 6) X(MPI_T_PVAR_CLASS_AGGREGATE, 7) \
    X(MPI_T_PVAR_CLASS_TIMER, 8) X(MPI_T_PVAR_CLASS_GENERIC, 9)
#define OPENMPI_verbosity(X) X(MPI_T_VERBOSITY_USER_BASIC, 0) X(MPI_T_VERBOSITY_USER_DETAIL, 1) \
    X(MPI_T_VERBOSITY_USER_ALL, 2) X(MPI_T_VERBOSITY_TUNER_BASIC, 3) X(MPI_T_VERBOSITY_TUNER_DETAIL, 4) \
    X(MPI_T_VERBOSITY_TUNER_ALL, 5) X(MPI_T_VERBOSITY_MPIDEV_BASIC, 6) X(MPI_T_VERBOSITY_MPIDEV_DETAIL, 7) \
    X(MPI_T_VERBOSITY_MPIDEV_ALL, 8)
#define OPENMPI_whence(X) X(MPI_SEEK_CUR, 602) X(MPI_SEEK_END, 604) X(MPI_SEEK_SET, 600)
/* clang-format on */

enum {
    OPENMPI_PROC_NULL = -2,
    OPENMPI_LAST_ERROR = 92,
    OPENMPI_BSEND_OVERHEAD = 128,
    OPENMPI_MAX_ERROR_STRING = 256,
    OPENMPI_MAX_INFO_KEY = 36,
    OPENMPI_MAX_LIBRARY_VERSION_STRING = 256,
    OPENMPI_MAX_OBJECT_NAME = 64,
};
