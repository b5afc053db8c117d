<!-- SPDX-License-Identifier: BSD-3-Clause -->
<!--
  Splits Kontalk 4.2.0 by what its components are for. It is judged from their names, to show what
  an overlay can say, and has not been tried against Kontalk's code.
-->
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    xmlns:tools="http://schemas.android.com/tools">
    <application>
        <!-- A component that is not named below holds nothing. -->
        <uses-permission tools:node="removeAll" />

        <service android:name=".service.msgcenter.MessageCenterService" android:process=":network">
            <uses-permission android:name="android.permission.INTERNET" />
            <uses-permission android:name="android.permission.ACCESS_NETWORK_STATE" />
            <uses-permission android:name="android.permission.WAKE_LOCK" />
        </service>
        <service android:name=".service.DownloadService" android:process=":network">
            <uses-permission android:name="android.permission.INTERNET" />
            <uses-permission android:name="android.permission.WRITE_EXTERNAL_STORAGE" />
        </service>
        <service android:name=".service.UploadService" android:process=":network">
            <uses-permission android:name="android.permission.INTERNET" />
        </service>

        <service android:name=".sync.ContactsSyncAdapterService" android:process=":sync">
            <uses-permission android:name="android.permission.READ_CONTACTS" />
            <uses-permission android:name="android.permission.WRITE_CONTACTS" />
            <uses-permission android:name="android.permission.READ_SYNC_SETTINGS" />
        </service>

        <activity android:name=".ui.ContactsListActivity" android:process=":contacts">
            <uses-permission android:name="android.permission.READ_CONTACTS" />
        </activity>

        <activity android:name=".ui.PositionActivity" android:process=":position">
            <uses-permission android:name="android.permission.ACCESS_FINE_LOCATION" />
        </activity>

        <activity android:name=".ui.ScanTextActivity" android:process=":camera">
            <uses-permission android:name="android.permission.CAMERA" />
        </activity>
    </application>
</manifest>
