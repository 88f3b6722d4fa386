// The program around the functions that lift/emulator.h runs. x30 points at the slots of the
// registers, and its own slot says which function to call.
        .macro address register, place
        adrp \register, \place
        add \register, \register, :lo12:\place
        .endm
        // The size is in x2.
        .macro transfer call, file, place
        mov x8, #\call
        mov x0, #\file
        address x1, \place
        svc #0
        .endm
        .macro transfer_snapshot call, file
        mov x2, #STATE_SIZE
        transfer \call, \file, foldry.state
        cbz x0, foldry.end
        address x2, foldry.size
        ldr x2, [x2]
        transfer \call, \file, foldry.window
        .endm
        .macro vectors access
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        .if VSCALE
        \access z\n, [x30, #(32 + \n), mul vl]
        .else
        \access q\n, [x30, #(32 + \n) * SLOT]
        .endif
        .endr
        .endm

        .data
        .balign 8
foldry.size:
        .8byte 0
foldry.no_core:
        .8byte 0, 0
foldry.time_limit:
        .8byte 0, 0, 0, MICROSECONDS

        .text
        .globl foldry.start
foldry.start:
        mov x8, #261 // prlimit64(0, RLIMIT_CORE, ...)
        mov x0, #0
        mov x1, #4
        address x2, foldry.no_core
        mov x3, #0
        svc #0
        mov x2, #4
        transfer 63, 0, foldry.size
foldry.next:
        transfer_snapshot 63, 0
        mov x8, #103 // setitimer(ITIMER_VIRTUAL, ...)
        mov x0, #1
        address x1, foldry.time_limit
        mov x2, #0
        svc #0
        mov x2, #1 // says that the call is at hand
        transfer 64, 1, foldry.size
        address x30, foldry.state
        mov sp, x30
        add x30, x30, #ARGUMENTS
        ldr x0, [x30, #30 * SLOT]
        address x1, foldry.functions
        ldr x0, [x1, x0, lsl #3]
        str x0, [x30, #30 * SLOT]
        .if VSCALE
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        ldr z\n, [x30, #(68 + \n), mul vl]
        .endr
        ptrue p0.b
        .irp n, 15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0
        cmpne p\n\().b, p0/z, z\n\().b, #0
        .endr
        .endif
        mov x1, #0
        .irp flag, 0, 1, 2, 3
        ldr x0, [x30, #(64 + \flag) * SLOT]
        bfi w1, w0, #31 - \flag, #1
        .endr
        msr nzcv, x1
        vectors ldr
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
        ldr x\n, [x30, #\n * SLOT]
        .endr
        blr x30
        address x30, (foldry.state + ARGUMENTS)
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
        str x\n, [x30, #\n * SLOT]
        .endr
        vectors str
        .if VSCALE
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        mov z0.b, p\n/z, #1
        str z0, [x30, #(68 + \n), mul vl]
        .endr
        .endif
        mov x0, sp
        str x0, [x30, #31 * SLOT]
        mrs x1, nzcv
        .irp flag, 0, 1, 2, 3
        ubfx w0, w1, #31 - \flag, #1
        str x0, [x30, #(64 + \flag) * SLOT]
        .endr
        transfer_snapshot 64, 1
        b foldry.next
foldry.end:
        mov x8, #93
        svc #0
