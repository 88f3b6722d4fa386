// The program around the functions that lift/emulator.h runs. r31 points at the slots of the
// registers, and its own slot says which function to call.
        // The size is in r2.
        .macro transfer call, file, place
        r6 = #\call
        r0 = #\file
        r1 = ##\place
        trap0(#1)
        .endm
        .macro transfer_snapshot call, file
        r2 = ##STATE_SIZE
        transfer \call, \file, foldry.state
        p0 = cmp.eq(r0,#0)
        if (p0) jump foldry.end
        r2 = memw(##foldry.size)
        transfer \call, \file, foldry.window
        .endm

        .data
        .balign 8
foldry.size:
        .8byte 0
foldry.no_core:
        .8byte 0, 0
foldry.time_limit:
        .4byte 0, 0, 0, MICROSECONDS

        .text
        .globl foldry.start
foldry.start:
        r6 = #261 // prlimit64(0, RLIMIT_CORE, ...)
        r0 = #0
        r1 = #4
        r2 = ##foldry.no_core
        r3 = #0
        trap0(#1)
        r2 = #4
        transfer 63, 0, foldry.size
foldry.next:
        transfer_snapshot 63, 0
        r6 = #103 // setitimer(ITIMER_VIRTUAL, ...)
        r0 = #1
        r1 = ##foldry.time_limit
        r2 = #0
        trap0(#1)
        r2 = #1 // says that the call is at hand
        transfer 64, 1, foldry.size
        r29 = ##foldry.state
        r31 = add(r29,#ARGUMENTS)
        r0 = memw(r31+##31*SLOT)
        r0 = memw(r0<<#2+##foldry.functions)
        memw(r31+##31*SLOT) = r0
        r2 = ##0x01010101
        .irp n, 0, 1, 2, 3
        r0 = memub(r31+##(64+\n)*SLOT)
        p\n = r0
        r1 = add(r31,##(68+\n)*SLOT)
        v0 = vmem(r1+#0)
        q\n = vand(v0,r2)
        .endr
        r1 = add(r31,##32*SLOT)
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        v\n = vmem(r1++#1)
        .endr
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,30,31
        r\n = memw(r31+##\n*SLOT)
        .endr
        callr r31
        r31 = ##foldry.state+ARGUMENTS
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
        memw(r31+##\n*SLOT) = r\n
        .endr
        r1 = add(r31,##32*SLOT)
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        vmem(r1++#1) = v\n
        .endr
        r2 = ##0x01010101
        .irp n, 0, 1, 2, 3
        r0 = p\n
        memb(r31+##(64+\n)*SLOT) = r0
        v0 = vand(q\n,r2)
        r1 = add(r31,##(68+\n)*SLOT)
        vmem(r1+#0) = v0
        .endr
        transfer_snapshot 64, 1
        jump foldry.next
foldry.end:
        r6 = #93
        trap0(#1)
